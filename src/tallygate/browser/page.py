"""Reads Playwright's snapshot of a page. Whatever does not parse is left unknown."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from urllib.parse import urljoin

import re2  # type: ignore[import-untyped]

FIELDS = frozenset(
    {"textbox", "searchbox", "spinbutton", "slider", "combobox", "listbox", "checkbox", "radio", "switch"}
)

_URL = "- Page URL: "
#: A name is a JSON string, so nothing in it can pass for a mark. YAML may put single quotes around the key.
_NODE = re2.compile(r"""( *)- ('?)(/?\w+)(?: ("(?:[^"\\]|\\.)*"))?((?: \[[\w=-]+\])*)'?(?::(?: (.*))?)?""")
_REF = re2.compile(r"\[ref=(\w+)\]")


@dataclass(frozen=True)
class Element:
    role: str
    name: str
    #: Its text, or what is filled in or chosen.
    value: str = ""
    #: Where a link leads.
    url: str | None = None


@dataclass(frozen=True)
class Page:
    url: str = "about:blank"
    #: By reference.
    elements: Mapping[str, Element] = field(default_factory=dict)
    #: Playwright's words for a dialog or a file chooser that is open.
    modal: str = ""

    @property
    def fields(self) -> list[Element]:
        return [element for element in self.elements.values() if element.role in FIELDS]


def read(snapshot: str) -> Page:
    lines = iter(snapshot.split("\n"))
    head = list(takewhile(lambda line: line != "```yaml", lines))
    url = next((line.removeprefix(_URL) for line in head if line.startswith(_URL)), Page.url)
    return Page(url, _elements(takewhile(lambda line: line != "```", lines), url))


def _elements(lines: Iterator[str], page_url: str) -> dict[str, Element]:
    elements: dict[str, Element] = {}
    # For each node that is open: its indent, its reference, and what its links are relative to.
    above = [(-1, "", page_url)]
    for line in lines:
        indent = len(line) - len(line.lstrip(" "))
        while above[-1][0] >= indent:
            above.pop()
        parent_indent, parent, base = above[-1]
        ref = ""
        with suppress(ValueError):
            role, name, marks, value = _node(line)
            if found := _REF.search(marks):
                ref = found[1]
                elements[ref] = Element(role, name, "checked" if "[checked]" in marks else value)
            if role == "/baseURI":
                above[-1] = (parent_indent, parent, urljoin(base, value))
            elif parent and role == "/url":
                elements[parent] = replace(elements[parent], url=urljoin(base, value))
            elif parent and (role == "text" or "[selected]" in marks):
                elements[parent] = replace(elements[parent], value=value or name)
        above.append((indent, ref, base))
    return elements


def _node(line: str) -> tuple[str, str, str, str]:
    if not (node := _NODE.fullmatch(line)):
        raise ValueError(line)
    _, quote, role, name, marks, value = node.groups("")
    return role, _text(name.replace("''", "'") if quote else name), marks, _text(value)


def _text(scalar: str) -> str:
    with suppress(ValueError):
        return json.loads(scalar) if scalar.startswith('"') else scalar
    return scalar
