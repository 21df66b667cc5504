"""The YAML at the top of a SKILL.md, as the JSON that Skills over MCP announces."""

import json
import math
import re
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.skills.tree import INSTRUCTIONS

MAX_CHARACTERS = 65_536
MAX_DEPTH = 32
MAX_DESCRIPTION_CHARACTERS = 1024
MAX_NAME_CHARACTERS = 64
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
#: Not YAML, but common: coding agents read `description: Use when: ...` as its author meant it.
_BARE_COLON = re.compile(r"(description:) +([^\s\"'|>\[{#].*: .*)")
_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


class Invalid(Refusal):
    code = "invalid_skill"

    def __init__(self, problem: str, line: int | None = None, hint: str | None = None) -> None:
        super().__init__(f"{INSTRUCTIONS}{f':{line}' if line else ''}: {problem}", hint=hint)


def parse(content: bytes) -> Json:
    try:
        lines = re.split(r"\r\n?|\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid("this is not UTF-8 text", line, "save the file as UTF-8") from None
    fields = _fields(_block(lines))
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(name, str) or len(name) > MAX_NAME_CHARACTERS or not _NAME.fullmatch(name):
        raise Invalid(
            "the front matter has no `name`" if name is None else f"{quoted(name)} is not a skill's name",
            hint=f"use up to {MAX_NAME_CHARACTERS} lower-case letters, digits and single hyphens",
        )
    if not isinstance(description, str) or not description.strip():
        raise Invalid("the front matter has no `description` that is text")
    if len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise Invalid(f"the `description` is over {MAX_DESCRIPTION_CHARACTERS:,} characters")
    return fields


def _block(lines: list[str]) -> str:
    """With as many lines before it as the file has, so that a mistake is placed rightly."""
    fences = (number for number, line in enumerate(lines) if line.rstrip() == "---")
    start, end = next(fences, None), next(fences, None)
    if start is None or end is None or "".join(lines[:start]).strip():
        raise Invalid("the file does not start with front matter", hint="put it between two lines of ---")
    if sum(map(len, lines[:end])) + end > MAX_CHARACTERS:
        raise Invalid(f"the front matter is over {MAX_CHARACTERS:,} characters")
    return "\n" * (start + 1) + "".join(f"{_mended(line)}\n" for line in lines[start + 1 : end])


def _mended(line: str) -> str:
    bare = _BARE_COLON.fullmatch(line.rstrip())
    return f"{bare[1]} {json.dumps(bare[2], ensure_ascii=False)}" if bare and " #" not in line else line


def _fields(block: str) -> Json:
    try:
        _check_shape(block)
        root = YAML(typ="safe", pure=True).compose(block)
    except (YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Invalid(
            f"the front matter is not valid YAML: {quoted(getattr(error, 'problem', error))}",
            mark and mark.line + 1,
            "replace its no-break spaces with plain ones"
            if "\xa0" in block
            else "indent with spaces, and put quotes around text that has ': ' in it",
        ) from None
    if not isinstance(root, MappingNode):
        raise Invalid("the front matter must be lines of `key: value`")
    fields: Json = _value(root)
    return fields


def _check_shape(block: str) -> None:
    """An alias can expand without bound, and a tag can build an object."""
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(block):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        line = event.start_mark.line + 1
        if isinstance(event, AliasEvent) or getattr(event, "tag", None):
            raise Invalid("the front matter cannot use aliases or tags", line, "put quotes around the text")
        if depth > MAX_DEPTH:
            raise Invalid(f"the front matter is nested deeper than {MAX_DEPTH} levels", line)
        if re.search("[\ud800-\udfff]", getattr(event, "value", "")):
            raise Invalid("this escape is not a character", line)


def _value(node: Node) -> Any:
    if isinstance(node, SequenceNode):
        return [_value(item) for item in node.value]
    if not isinstance(node, MappingNode):
        return _scalar(node.value, str(node.tag).rpartition(":")[2])
    fields: Json = {}
    for key, value in node.value:
        if not isinstance(key.value, str) or key.value in fields:
            raise Invalid("this key is set twice, or is not text", key.start_mark.line + 1)
        fields[key.value] = _value(value)
    return fields


def _scalar(text: str, kind: str) -> object:
    """By YAML 1.2's core schema, as clients check it: a date or `1_000` stays text."""
    if kind == "null":
        return None
    if kind == "bool":
        return text.lower() == "true"
    if kind in ("int", "float") and _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return int(Decimal(text)) if kind == "int" else float(text)
    return text
