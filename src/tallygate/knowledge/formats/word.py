"""DOCX: the body with tables and text boxes, then headers, footers and notes. Changes count as accepted."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import BadZipFile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from tallygate.knowledge.formats.content import SMALLEST_TYPE, WHITE, Colour, Content, Job, alike, unreadable

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_OTHER_PARTS = re.compile(r"/word/(header|footer|footnotes|endnotes)\d*\.xml")
_PARAGRAPH, _RUN, _ROW, _CELL = map(qn, ("w:p", "w:r", "w:tr", "w:tc"))
#: Removed text, and the second copy of a drawing that is kept for older programs.
_GONE = (
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_OFF = ("0", "false", "off")
_MAX_STYLE_DEPTH = 20


def read(_job: Job, data: bytes) -> Content:
    if data.startswith(_OLD_OR_ENCRYPTED):
        raise unreadable("the file is an old .doc, or has a password", "save it as .docx without one")
    try:
        document = docx.Document(BytesIO(data))
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise unreadable("the file is not a Word document, or is damaged") from None
    parts = (p for p in document.part.package.iter_parts() if _OTHER_PARTS.fullmatch(p.partname))
    reading = _Reading(document.styles.element)
    roots = (document.element.body, *(parse_xml(part.blob) for part in parts))
    text = "\n\n".join(block for root in roots for block in reading.blocks(root) if block.strip())
    return Content(text, "", reading.hidden)


class _Reading:
    def __init__(self, styles: Any) -> None:
        self.hidden: list[str] = []
        self._styles = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
        usual = (
            s for s in self._styles.values() if s.get(qn("w:default")) and s.get(qn("w:type")) == "paragraph"
        )
        self._usual = next((style.get(qn("w:styleId")) for style in usual), None)
        self._defaults = list(styles.iter(qn("w:rPrDefault")))

    def blocks(self, element: Any) -> Iterator[str]:
        for child in element:
            if child.tag == _PARAGRAPH:
                yield self._paragraph(child)
            if child.tag == _ROW:
                cells = (cell for cell in child.iter(_CELL) if next(cell.iterancestors(_ROW)) is child)
                yield " | ".join(" ".join(self.blocks(cell)) for cell in cells)
            elif child.tag not in _GONE:
                yield from self.blocks(child)

    def _paragraph(self, paragraph: Any) -> str:
        styles = self._chain(_setting([paragraph], "w:pPr", "w:pStyle") or self._usual)
        own = (
            run for run in paragraph.iter(_RUN) if next(run.iterancestors(_PARAGRAPH, *_GONE)) is paragraph
        )
        shown: list[str] = []
        for hidden, runs in groupby(own, lambda run: self._hides(run, paragraph, styles)):
            (self.hidden if hidden else shown).append("".join(run.text for run in runs))
        text = "".join(shown)
        heading = re.fullmatch(r"heading ([1-6])|title", (_setting(styles, "w:name") or "").lower())
        return f"{'#' * int(heading[1] or 1)} {text}" if heading and text.strip() else text

    def _hides(self, run: Any, paragraph: Any, styles: list[Any]) -> bool:
        holders = [run, *self._chain(_setting([run], "w:rPr", "w:rStyle")), *styles, *self._defaults]
        size = _setting(holders, "w:rPr", "w:sz") or ""
        vanishes = _setting(holders, "w:rPr", "w:vanish") not in (None, *_OFF)
        if vanishes or (size.isdecimal() and int(size) / 2 < SMALLEST_TYPE):
            return True
        colour = _colour(_setting(holders, "w:rPr", "w:color"))
        if colour is None or _setting(holders, "w:rPr", "w:highlight") not in (None, "none", "white"):
            return False
        fills = (
            _setting(holders, "w:rPr", "w:shd", attribute="w:fill"),
            _setting([paragraph, *styles], "w:pPr", "w:shd", attribute="w:fill"),
            _setting(list(run.iterancestors(_CELL)), "w:tcPr", "w:shd", attribute="w:fill"),
        )
        return alike(colour, next(filter(None, map(_colour, fills)), WHITE))

    def _chain(self, style_id: str | None) -> list[Any]:
        """A style, and those that it is based on."""
        chain: list[Any] = []
        while style_id in self._styles and len(chain) < _MAX_STYLE_DEPTH:
            chain.append(self._styles[style_id])
            style_id = _setting(chain[-1:], "w:basedOn")
        return chain


def _setting(holders: list[Any], *path: str, attribute: str = "w:val") -> str | None:
    """From the first holder that has it. A switch with no value gives an empty text."""
    for holder in holders:
        if (found := holder.find("/".join(map(qn, path)))) is not None:
            return str(found.get(qn(attribute), ""))
    return None


def _colour(value: str | None) -> Colour | None:
    if not re.fullmatch("[0-9A-Fa-f]{6}", value or ""):
        return None
    red, green, blue = bytes.fromhex(value or "")
    return red, green, blue
