"""Splits Cedar text into rules and parses each alone, because Cedar's errors name no line."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import cedarpy

from tallygate.core.jsonio import Json

#: Cedar's parser recurses, and ends the process when it runs out of stack.
MAX_NESTING = 32
MAX_OPERATORS = 1000

_TOKEN = re.compile(r'//[^\r\n]*|"(?:[^"\\]|\\.)*"?|\w+|&&|\|\||::|\S', re.DOTALL)
_OPERATORS = frozenset({"&&", "||", ".", "[", "+", "-", "*", "when", "unless"})
_UNFINISHED = "unexpected end of input"


class Mistake(Exception):
    """`near` is text of the rule that places it on a line, unless its `offset` in lines is known."""

    def __init__(self, message: str, hint: str | None = None, *, near: str = "", offset: int = 0) -> None:
        super().__init__(message)
        self.hint = hint
        self.near = near
        self.offset = offset


class Statement(NamedTuple):
    line: int
    text: str

    def line_of(self, mistake: Mistake) -> int:
        found = mistake.near and re.search(rf"(?<!\w){re.escape(mistake.near)}(?!\w)", self.text)
        return self.line + (self.text.count("\n", 0, found.start()) if found else mistake.offset)


def statements(text: str) -> Iterator[Statement]:
    start, line, counted = None, 1, 0
    for token in _TOKEN.finditer(text):
        if start is None and not token[0].startswith("//"):
            start = token.start()
            line, counted = line + text.count("\n", counted, start), start
        if token[0] == ";":
            yield Statement(line, text[start : token.end()])
            start = None
    if start is not None:
        yield Statement(line, text[start:].rstrip())


def parse(text: str) -> Json:
    """One rule, in Cedar's JSON form."""
    _check_size(text)
    try:
        parsed = json.loads(cedarpy.policies_to_json_str(text))
    except ValueError as error:
        raise _syntax_mistake(text, str(error)) from None
    if parsed["templates"]:
        raise Mistake("this is a template", "name the principal and the resource in place of the slots")
    rule: Json = parsed["staticPolicies"]["policy0"]
    return rule


def _check_size(text: str) -> None:
    depth = branches = operators = 0
    for token in _TOKEN.findall(text):
        depth = max(0, depth + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
        branches += token == "if"  # noqa: S105
        operators += token in _OPERATORS
        if depth + branches > MAX_NESTING:
            raise Mistake(f"this rule is nested over {MAX_NESTING} deep", "split it into several")
        if operators > MAX_OPERATORS:
            raise Mistake(f"this rule has over {MAX_OPERATORS:,} operators", "use a list: [...].contains(x)")


def _syntax_mistake(text: str, cause: str) -> Mistake:
    """The line is the first one up to which the rule already fails in the same way."""
    lines = text.split("\n")

    def fails(last: int) -> bool:
        try:
            cedarpy.PolicySet.from_str("\n".join(lines[: last + 1]))
        except ValueError as error:
            return str(error) == cause != _UNFINISHED
        return False

    offset = min(bisect_left(range(len(lines)), True, key=fails), len(lines) - 1)
    hint = None
    if re.search(r'(?<![\w".])\d+\.\d', lines[offset]):
        hint = 'write a fraction like decimal("99.50")'
    elif cause == _UNFINISHED or len(re.findall(r"\b(?:forbid|permit)\s*\(", text)) > 1:
        hint = "end each rule with a semicolon"
    named = re.match("`([^`]+)`", cause)
    near = named[1] if named else ""
    return Mistake(f"this is not valid Cedar: {cause[:200]}", hint, near=near, offset=offset)
