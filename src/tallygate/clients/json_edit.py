"""Sets one member in a JSON file by changing only that text, so that comments and layout stay."""

import json
import re
from collections.abc import Sequence
from textwrap import indent

import json5

from tallygate.core.errors import Refusal

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|(?P<token>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[][{}:,]|[^][{}:,\s/"']+)""",
    re.DOTALL,
)
Tokens = list[re.Match[str]]


def put(text: str, path: Sequence[str], value: object) -> str:
    """`text` is a valid object, perhaps with comments and trailing commas."""
    text = text if text.strip() else "{}\n"
    tokens = [found for found in _TOKEN.finditer(text) if found["token"]]
    margin = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
    step = margin[0] if margin else "  "
    for depth, name in enumerate(path):
        if tokens[0][0] != "{":
            raise Refusal(f"{'.'.join(path[:depth])!r} in the client's file is not an object")
        inner = _members(tokens).get(name)
        if inner is None:
            for outer in reversed(path[depth + 1 :]):
                value = {outer: value}
            # As the first member, it needs no comma added to a line that is there.
            member = indent(f"{json.dumps(name)}: {json.dumps(value, indent=step)}", step * (depth + 1))
            ending = "," if len(tokens) > 2 else f"\n{step * depth}"
            return f"{text[: tokens[0].end()]}\n{member}{ending}{text[tokens[0].end() :]}"
        tokens = inner
    start, end = tokens[0].start(), tokens[-1].end()
    if json5.loads(text[start:end]) == value:
        return text
    return text[:start] + indent(json.dumps(value, indent=step), step * len(path)).lstrip() + text[end:]


def _members(tokens: Tokens) -> dict[str, Tokens]:
    """Of two members with one name, clients take the last."""
    members: dict[str, Tokens] = {}
    depth, first = 0, 1
    for position, token in enumerate(tokens):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0 or (depth == 1 and token[0] == ","):
            if position > first:
                members[tokens[first][0].strip("\"'")] = tokens[first + 2 : position]
            first = position + 1
    return members
