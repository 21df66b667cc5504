"""Adds settings to the gateway's YAML file by inserting text, so that every other byte stays."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

_CHECK = "see: tallygate config check"


def render(settings: Json) -> str:
    yaml = YAML()
    yaml.representer.ignore_aliases = lambda *_: True
    yaml.width = 2**20
    yaml.indent(mapping=2, sequence=4, offset=2)
    output = io.StringIO()
    yaml.dump(settings, output)
    return output.getvalue()


def section(text: str, *path: str) -> Json:
    """What the file has at `path`, with its variables left as they are."""
    value = _load(text)
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def add(text: str, path: Sequence[str], members: Json) -> str:
    """Refuses unless the result means just what the file meant before, and `members` at `path`."""
    wanted = _with(_load(text), path, members)
    edited = _insert(text.removesuffix("\n") + "\n" * bool(text), path, members)
    with suppress(Refusal):
        if _load(edited) == wanted:
            return edited
    raise Refusal(
        f"{'.'.join(path)} cannot be added to without changing something else",
        hint="write that section out in full, with no YAML alias or merge key",
    )


def merge(text: str, path: Sequence[str], members: Json) -> str:
    """Like `add`, but a member that is there already has its own members added to."""
    present = section(text, *path)
    for name in filter(present.__contains__, members):
        text = merge(text, (*path, name), members[name])
    new = {name: value for name, value in members.items() if name not in present}
    return add(text, path, new) if new else text


def _with(value: Any, path: Sequence[str], members: Json) -> Json:
    if not isinstance(value, dict | None):
        raise Refusal("the config file has a list or text in place of settings", hint=_CHECK)
    value = value or {}
    return {**value, **({path[0]: _with(value.get(path[0]), path[1:], members)} if path else members)}


def _load(text: str) -> Any:
    """Through JSON, which makes every key text, as it is for the gateway."""
    try:
        return json.loads(json.dumps(YAML(typ="safe", pure=True).load(text), default=str))
    except (YAMLError, ValueError, TypeError, RecursionError):
        raise Refusal("the config file is not valid YAML", hint=_CHECK) from None


def _insert(text: str, path: Sequence[str], members: Json) -> str:
    key, node, missing = None, YAML(typ="safe", pure=True).compose(text), list(path)
    in_flow = False
    while missing and isinstance(node, MappingNode):
        found = next((pair for pair in node.value if pair[0].value == missing[0]), None)
        if found is None:
            break
        in_flow, (key, node), missing = bool(node.flow_style), found, missing[1:]
    for name in reversed(missing):
        members = {name: members}
    if isinstance(node, MappingNode) and node.flow_style and node.value:
        start = node.value[0][0].start_mark.index
        return f"{text[:start]}{json.dumps(members, ensure_ascii=False)[1:-1]}, {text[start:]}"
    if node is not None and not (isinstance(node, MappingNode) and node.value):
        start, end = node.start_mark.index, node.end_mark.index
        if in_flow:
            return f"{text[:start]} {json.dumps(members, ensure_ascii=False)}{text[end:]}"
        text = text[:start].rstrip(" ") + text[end:] if start < end else text
    return text + render(members) if key is None else _insert_under(text, key, node, members)


def _insert_under(text: str, key: Node, node: Node, members: Json) -> str:
    """After the section's last setting, and so before any comment that leads into the next section."""
    lines = text.split("\n")
    column, last = key.start_mark.column, key.start_mark.line
    for number, line in enumerate(lines[last + 1 :], last + 1):
        if line.strip() and not line.lstrip().startswith("#"):
            if not line.startswith(" " * (column + 1)):
                break
            last = number
    depth = node.value[0][0].start_mark.column if isinstance(node, MappingNode) and node.value else column + 2
    lines.insert(last + 1, indent(render(members), " " * depth).removesuffix("\n"))
    return "\n".join(lines)
