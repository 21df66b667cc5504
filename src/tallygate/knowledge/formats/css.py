"""The part of CSS that decides whether text can be seen. Style sheets in other files are not fetched."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import tinycss2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color3 import parse_color  # type: ignore[import-untyped]

from tallygate.knowledge.formats.content import SMALLEST_TYPE, WHITE, Colour, alike

Style = dict[str, str]

_POINTS = {"": 0.75, "px": 0.75, "pt": 1, "in": 72, "cm": 28, "mm": 2.8, "rem": 12, "vw": 9, "vh": 6}
_LENGTH = re.compile(r"(-?(?:\d*\.)?\d+)([a-z%]*)")
_OFF_SCREEN_POINTS = -500
_OFFSETS = ("left", "top", "right", "text-indent", "margin-left", "margin-top")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|scale[xy]?\(0\)")
_ON_SCREEN = ("screen", "all", "only screen")


class Look(NamedTuple):
    """What an element hands down to its children."""

    removed: bool = False
    visible: bool = True
    points: float = 12
    #: None where it is transparent.
    colour: Colour | None = (0, 0, 0)
    #: None where it is a picture.
    background: Colour | None = WHITE

    @property
    def hides_text(self) -> bool:
        if self.removed or not self.visible or self.colour is None or self.points < SMALLEST_TYPE:
            return True
        return self.background is not None and alike(self.colour, self.background)

    def under(self, style: Style) -> "Look":
        size = style.get("font-size") or ("0" if re.match(r"0[/ ]", style.get("font", "")) else "")
        points = _length(size, self.points)
        return Look(
            self.removed or _removes(style),
            {"hidden": False, "collapse": False, "visible": True}.get(
                style.get("visibility", ""), self.visible
            ),
            self.points if points is None else points,
            _colour(style.get("color", ""), self.colour, if_clear=None),
            _background(style, self.background),
        )


class Sheets:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._rules: defaultdict[int, list[tuple[tuple[int, ...], str, str]]] = defaultdict(list)
        sheets = (s.text() for s in tree.css("style") if s.attributes.get("media", "all") in _ON_SCREEN)
        for selector, declarations in _rules(tinycss2.parse_stylesheet("\n".join(sheets))):
            weight = (selector.count("#"), len(re.findall(r"[.\[:]", selector)), len(selector.split()))
            with suppress(SelectolaxError):
                for node in tree.css(selector):
                    self._rules[node.mem_id] += (
                        ((important, 0, *weight), name, value) for important, name, value in declarations
                    )

    def style_of(self, node: LexborNode) -> Style:
        attributes = node.attributes
        inline = _declarations(attributes.get("style") or "")
        ranked = [
            *self._rules.get(node.mem_id, ()),
            *(((rank, 1), name, value) for rank, name, value in inline),
        ]
        style = {"display": "none"} if "hidden" in attributes else {}
        for name, attribute in (("color", "color"), ("background-color", "bgcolor")):
            if value := attributes.get(attribute):
                style[name] = value
        return style | {name: value for _, name, value in sorted(ranked, key=lambda entry: entry[0])}


def _rules(nodes: list[Any]) -> Iterator[tuple[str, list[tuple[bool, str, str]]]]:
    for node in nodes:
        if node.type == "qualified-rule":
            for selector in re.findall(r"(?:\([^()]*\)|[^,])+", tinycss2.serialize(node.prelude)):
                yield selector.strip(), _declarations(node.content)
        elif node.type == "at-rule" and node.content:
            condition = tinycss2.serialize(node.prelude).strip().lower()
            if node.lower_at_keyword in ("layer", "supports") or condition in _ON_SCREEN:
                yield from _rules(tinycss2.parse_rule_list(node.content))


def _declarations(block: Any) -> list[tuple[bool, str, str]]:
    parts = tinycss2.parse_blocks_contents(block, skip_comments=True) if block else ()
    return [
        (part.important, part.lower_name, tinycss2.serialize(part.value).strip().lower())
        for part in parts
        if part.type == "declaration"
    ]


def _removes(style: Style) -> bool:
    def at_most(limit: float, *names: str) -> bool:
        lengths = (_length(style.get(name, ""), 12) for name in names)
        return any(length is not None and length <= limit for length in lengths)

    return (
        style.get("display") == "none"
        or at_most(0.04, "opacity")
        or at_most(_OFF_SCREEN_POINTS, *_OFFSETS)
        or (style.get("overflow") == "hidden" and at_most(1, "width", "height", "max-width", "max-height"))
        or any(_CLIPPED.fullmatch(style.get(name, "")) for name in ("clip", "clip-path", "transform"))
    )


def _length(value: str, relative_to: float) -> float | None:
    found = _LENGTH.fullmatch(value)
    unit = found and {**_POINTS, "em": relative_to, "%": relative_to / 100}.get(found[2])
    return None if found is None or unit is None else float(found[1]) * unit


def _colour(value: str, inherited: Colour | None, *, if_clear: Colour | None) -> Colour | None:
    colour = parse_color(value) if value else None
    if colour is None or isinstance(colour, str):
        return inherited
    return if_clear if colour.alpha < 0.05 else (colour.red * 255, colour.green * 255, colour.blue * 255)


def _background(style: Style, inherited: Colour | None) -> Colour | None:
    both = f"{style.get('background', '')} {style.get('background-image', '')}"
    if re.search(r"(url|gradient|var)\(", both + style.get("background-color", "")):
        return None
    first = re.match(r"\w+\(.*?\)|\S*", style.get("background-color") or style.get("background", ""))
    return _colour(first[0] if first else "", inherited, if_clear=inherited)
