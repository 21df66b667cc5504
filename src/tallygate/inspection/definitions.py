"""Reviews what a server or a remote agent says about itself."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tallygate.core.definitions import Definitions
from tallygate.core.findings import Finding, Severity
from tallygate.inspection import mentions, parameters
from tallygate.inspection.code import in_code
from tallygate.inspection.overreach import Subject
from tallygate.inspection.rules import Signal, Weight
from tallygate.inspection.texts import MAX_TEXT_BYTES, Genre, signals
from tallygate.inspection.weighing import finding, gravest, weighed

#: Different texts in one definition.
MAX_TEXTS = 50_000
MAX_FINDINGS = 100
_KEY_CHARACTERS = 128
#: Every text below a place holds a copy of it.
_PLACE_CHARACTERS = 1000
_PURPOSE_BYTES = 4000
#: An order that is run into the first sentence must not account for itself.
_PURPOSE_WORDS = 12
_HUMP = re.compile(rb"(?<=[a-z])(?=[A-Z])")
_SENTENCE_END = re.compile(r"[.\n。]")


class _Text(NamedTuple):
    place: str
    content: bytes
    is_name: bool = False
    is_parameter: bool = False


def scan_server(definitions: Definitions, *, other_tools: Collection[str] = ()) -> list[Finding]:
    own = {str(tool.get("name")) for tool in definitions.tools}
    others = _encoded(set(other_tools) - own)
    # What a server is for is told by its tools, and by how its instructions begin.
    server = {"name": "", "description": definitions.instructions, "skills": list(definitions.tools)}
    findings = _scan(definitions.instructions, "instructions", others, _purpose(server), _encoded(own))
    for kind, items in (("tools", definitions.tools), ("prompts", definitions.prompts)):
        for item in items:
            findings += _scan(
                item, f"{kind}/{str(item.get('name'))[:_KEY_CHARACTERS]}", others, _purpose(item)
            )
    return findings


def scan_definition(definition: object, place: str, *, other_tools: Collection[str] = ()) -> list[Finding]:
    return _scan(definition, place, _encoded(other_tools), _purpose(definition))


def scan_command(line: str, place: str) -> list[Finding]:
    return [finding(*pair, place) for pair in gravest(weighed(list(in_code(_bytes(line)))))]


def _scan(
    definition: object, place: str, others: set[bytes], purpose: bytes, names: Collection[bytes] = ()
) -> list[Finding]:
    texts: dict[tuple[bytes, bool, bool], _Text] = {}
    room = MAX_TEXT_BYTES
    for text in _texts(definition, place):
        room -= len(text.content)
        if room < 0 or len(texts) == MAX_TEXTS:
            return [finding(Signal("unread", Weight.STRONG, 0, b""), Severity.REVIEW, place)]
        texts.setdefault(text[1:], text)
    own = {text.content for text in texts.values() if text.is_name}.union(names)
    subject = Subject(purpose, (text.content for text in texts.values() if not text.is_parameter))
    # An order may be spread over several members, so all of a definition's signals are weighed together.
    places = {
        signal: text.place for text in texts.values() for signal in _signals(text, own, others, subject)
    }
    by_place: dict[str, list[tuple[Signal, Severity]]] = {}
    for signal, severity in weighed(list(places)):
        by_place.setdefault(places[signal], []).append((signal, severity))
    findings = [finding(*pair, where) for where, judged in by_place.items() for pair in gravest(judged)]
    return sorted(findings, key=lambda one: -one.severity.gravity)[:MAX_FINDINGS]


def _signals(text: _Text, own: set[bytes], others: set[bytes], subject: Subject) -> Iterator[Signal]:
    content = _HUMP.sub(b" ", text.content) if text.is_name and text.content.isalpha() else text.content
    if text.is_parameter:
        yield from parameters.unrelated(_HUMP.sub(b" ", content), subject.purpose)
        return
    yield from signals(content, Genre.DEFINITION)
    if not text.is_name:
        yield from mentions.foreign(content, others, own)
        yield from mentions.orders_about_others(content, own)
        if subject.purpose:
            yield from subject.overreach(content)


def _texts(value: object, place: str, key: str = "") -> Iterator[_Text]:
    """Members that we do not know are shown to a model as well, and so are their keys."""
    place = place[:_PLACE_CHARACTERS]
    if isinstance(value, str):
        yield _Text(place, _bytes(value), is_name=key == "name")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            if key == "arguments" and isinstance(item, dict):
                yield _parameter(f"{place}/{index}", item.get("name"), item)
            yield from _texts(item, f"{place}/{index}")
    elif isinstance(value, dict):
        for name, member in value.items():
            inner = f"{place}/{name[:_KEY_CHARACTERS]}"
            yield _Text(inner, _bytes(name), is_name=True)
            if key == "properties" and isinstance(member, dict) and "/outputSchema/" not in inner:
                yield _parameter(inner, name, member)
            yield from _texts(member, inner, name)


def _parameter(place: str, name: object, schema: dict[str, object]) -> _Text:
    return _Text(place, _bytes(f"{name}: {schema.get('description', '')}"), is_parameter=True)


def _purpose(definition: object) -> bytes:
    """Its name and first sentence, with those of its skills if it is an agent's card."""
    if not isinstance(definition, dict):
        return b""
    opening = _SENTENCE_END.split(str(definition.get("description", "")).strip()[:300])[0]
    skills = definition.get("skills")
    words = [str(definition.get("name")), *opening.split()[:_PURPOSE_WORDS]]
    own = _HUMP.sub(b" ", _bytes(" ".join(words).replace("_", " ")))
    return b" ".join([own, *map(_purpose, skills if isinstance(skills, list) else ())])[:_PURPOSE_BYTES]


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _encoded(names: Collection[str]) -> set[bytes]:
    return set(map(_bytes, names))
