"""Rewrites the reference at the end of docs/configuration.md from the schema. With --check, only compares.

Usage: .venv/bin/python scripts/config_reference.py [--check]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tallygate.config import Config

Schema = dict[str, Any]

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
HEADING = "## Reference\n"
_TYPES = {"string": "text", "integer": "whole number", "boolean": "`true` or `false`", "object": "mapping"}


def reference() -> str:
    root = Config.model_json_schema()
    sections = {"The file": root}
    _collect(root, root["$defs"], sections)
    lines = [HEADING, "Generated from the schema by `scripts/config_reference.py`."]
    for name, section in sections.items():
        lines += ["", f"### {name}", "", _one_line(section["description"]), ""]
        lines += [
            "| Setting | Value | Default | Meaning |",
            "|---|---|---|---|",
            *_rows(section, root["$defs"]),
        ]
    return "\n".join(lines) + "\n"


def _collect(node: object, definitions: Schema, sections: dict[str, Schema]) -> None:
    """Each section follows the first one that refers to it."""
    if isinstance(node, dict) and "$ref" in node:
        name = _referred(node)
        if name not in sections and "properties" in definitions[name]:
            sections[name] = definitions[name]
            _collect(definitions[name], definitions, sections)
    elif isinstance(node, dict):
        for key, child in node.items():
            if key != "$defs":
                _collect(child, definitions, sections)
    elif isinstance(node, list):
        for child in node:
            _collect(child, definitions, sections)


def _rows(section: Schema, definitions: Schema) -> Iterator[str]:
    for name, setting in section["properties"].items():
        value = setting.get("default")
        default = (
            "" if value in (None, "", []) else f"`{str(value).lower() if isinstance(value, bool) else value}`"
        )
        if name in section.get("required", ()):
            default = "required"
        meaning = _one_line(setting.get("description", ""))
        yield f"| `{name}` | {_kind(setting, definitions)} | {default} | {meaning} |"


def _kind(schema: Schema, definitions: Schema) -> str:
    if "$ref" in schema:
        name = _referred(schema)
        target = definitions[name]
        return f"[{name}](#{name.lower()})" if "properties" in target else _kind(target, definitions)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        kinds = [_kind(choice, definitions) for choice in choices if choice.get("type") != "null"]
        return "number" if kinds == ["number", "text"] else " or ".join(kinds)
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{choice}`" for choice in schema.get("enum") or [schema["const"]])
    if "items" in schema:
        return f"list of {_kind(schema['items'], definitions)}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"names to {_kind(values, definitions)}"
    kind: str = schema.get("type", "any")
    return _TYPES.get(kind, kind)


def _referred(schema: Schema) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def _one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    page = PAGE.read_text()
    current = page.partition(HEADING)[0] + reference()
    if "--check" not in sys.argv:
        PAGE.write_text(current)
    elif page != current:
        sys.exit(f"{PAGE.name} is out of date: run scripts/config_reference.py")
