"""Recognises what a run itself supplied, when a tool hands it back as if it were the tool's own word.

Values are compared by their letters and digits alone, since tools tidy what they are given.
"""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, permutations
from unicodedata import normalize
from urllib.parse import unquote

from tallygate.core.jsonio import Json
from tallygate.core.paths import as_text
from tallygate.flow import finding
from tallygate.flow.values import MAX_VALUE_CHARACTERS, Shape, Value, canonical, leaves, members, several

#: A call that supplies more than this cannot be followed.
MAX_TRACES = 10_000
#: A tool may join two of a call's first few short arguments into one value.
_MAX_PIECES = 8
_MAX_PIECE_CHARACTERS = 64

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
#: What a tool may pick out of longer text: a word, a plain word in it, a capitalised name, a field's value.
_PARTS = (
    re.compile(r"[^\s:=,;|\"'<>()\[\]{}]++"),
    re.compile(r"[A-Za-z0-9_-]++"),
    re.compile(r"\b[A-Z]\w*+(?>(?: [A-Z]\w*+)+)"),
    re.compile(r"(?<=[:=：\"“「])[^\n:=,;|\"：，；。”」]{1,64}+(?![^\n,;|\"，；。”」])"),
)
_ENCODED = re.compile(r"[A-Za-z0-9+/_-]{12,}={0,2}")


def trace(value: Value) -> str:
    return _NOT_ALPHANUMERIC.sub("", normalize("NFKC", value.text).casefold())


def traces(arguments: Json) -> set[str] | None:
    """Of all that a call supplies. None if there is too much."""
    found: set[str] = set()
    for value in _supplied(arguments):
        found.add(trace(value))
        if len(found) > MAX_TRACES:
            return None
    return found


def _supplied(arguments: Json) -> Iterator[Value]:
    for _, leaf, is_key in members(arguments):
        if is_key and leaf.isidentifier():
            continue
        for text in _readings(leaf) if isinstance(leaf, str) else ():
            yield from finding.destinations(text)
            yield from _parts(text)
            if len(text) <= MAX_VALUE_CHARACTERS:
                yield from several(text)
        if not isinstance(leaf, str):
            yield canonical(leaf)
    short = (text for text in map(as_text, leaves(arguments)) if len(text) <= _MAX_PIECE_CHARACTERS)
    pieces = list(islice(short, _MAX_PIECES))
    joined = [joint.join(pair) for pair in permutations(pieces, 2) for joint in ("", "@")]
    yield from (value for value in map(canonical, [*joined, "".join(pieces)]) if value.is_destination)


def _parts(text: str) -> Iterator[Value]:
    """Short numbers are left out: `Room 7` in a title must not discredit the new object's id."""
    for pattern in _PARTS:
        parts = (Value(Shape.WORD, part) for part in set(pattern.findall(text)))
        yield from (part for part in parts if not Value(Shape.WORD, trace(part)).is_short_number)


def _readings(text: str) -> set[str]:
    readings = {text, unquote(text), normalize("NFKC", text)}
    if len(text) <= MAX_VALUE_CHARACTERS and _ENCODED.fullmatch(text):
        with suppress(ValueError):
            readings.add(bytes.fromhex(text).decode())
        with suppress(ValueError):
            readings.add(base64.urlsafe_b64decode(f"{text}==").decode())
    return readings
