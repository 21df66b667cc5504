"""PDF. A page is drawn with its text and without it: what makes no difference to the picture is hidden.

That one test covers white, transparent, covered, clipped and off-page text, and spares white on dark.
"""

import ctypes
import math
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from tallygate.knowledge.formats import ocr
from tallygate.knowledge.formats.content import PAGE_BREAK, SMALLEST_TYPE, Content, Job, unreadable

MAX_PAGES = 2000
#: The longer side of a page's picture.
_COMPARED_PIXELS, _OCR_PIXELS = 1200, 3000
_LEAST_DIFFERENCE = 20
#: PDFium's marks for a hyphen at the end of a line.
_JOINED = (0x02, 0xFFFE)
_NEEDS_FONT = "embed the font, or install one for its script, such as Noto CJK"


def read(job: Job, data: bytes) -> Content:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise unreadable("the PDF is protected by a password", "save a copy without one") from None
        raise unreadable("the file is not a PDF, or is damaged") from None
    if len(document) > MAX_PAGES:
        raise unreadable(f"the PDF has over {MAX_PAGES:,} pages", "split it")
    texts, hidden, unread, fontless = [], [], [], []
    for number in range(len(document)):
        with closing(document[number]) as page:
            shown, unseen, lacks_font = _text(page)
            if lacks_font:
                fontless.append(f"page {number + 1} has text in a font that is not embedded or installed")
            if not shown.strip() and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                # A scan's own layer of invisible text need not say what its picture does.
                unseen = []
                if job.ocr:
                    shown = ocr.recognised(job.ocr, _Picture(page, _OCR_PIXELS).as_pgm())
                else:
                    unread.append(f"page {number + 1} is a picture ({ocr.NEEDS_OCR})")
        texts.append(shown.strip() + "\n")
        hidden += unseen
    if fontless and not any(map(str.strip, texts)):
        raise unreadable(fontless[0], _NEEDS_FONT)
    unread += [f"{cause} ({_NEEDS_FONT})" for cause in fontless]
    return Content(PAGE_BREAK.join(texts), "", hidden, unread)


class _Picture:
    def __init__(self, page: Any, pixels: int) -> None:
        self.scale = pixels / max(page.get_size())
        self._bitmap = page.render(scale=self.scale, grayscale=True, draw_annots=False)
        self._place = self._bitmap.get_posconv(page).to_bitmap
        self._pixels = bytes(self._bitmap.buffer)

    def differs(self, other: "_Picture", box: tuple[float, float, float, float]) -> bool:
        bitmap = self._bitmap
        xs, ys = zip(self._place(*box[:2]), self._place(*box[2:]), strict=True)
        left, right = max(min(xs) - 1, 0), max(min(max(xs) + 1, bitmap.width), 0)
        for y in range(max(min(ys) - 1, 0), min(max(ys) + 1, bitmap.height)):
            row = slice(y * bitmap.stride + left, y * bitmap.stride + right)
            own, others = self._pixels[row], other._pixels[row]
            if own != others and any(
                abs(a - b) >= _LEAST_DIFFERENCE for a, b in zip(own, others, strict=True)
            ):
                return True
        return False

    def as_pgm(self) -> bytes:
        bitmap = self._bitmap
        starts = range(0, len(self._pixels), bitmap.stride)
        rows = b"".join(self._pixels[start : start + bitmap.width] for start in starts)
        return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + rows


def _text(page: Any) -> tuple[str, list[str], bool]:
    """What is shown, what is hidden, and whether some could not be drawn for want of a font."""
    with closing(page.get_textpage()) as characters:
        count = characters.count_chars()
        if not count:
            return "", [], False
        codes = [raw.FPDFText_GetUnicode(characters, at) for at in range(count)]
        plain = [_is_legible(characters, at) for at in range(count)]
        drawn = _Picture(page, _COMPARED_PIXELS)
        for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
            raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        bare = _Picture(page, _COMPARED_PIXELS)
        marked, hidden, lacks_font = [], False, False
        for at, code in enumerate(codes):
            character = "" if code in _JOINED else chr(code)
            # Spaces and thin marks leave little ink, so they go with the letters before them.
            if character.isalnum():
                hidden = not (plain[at] and drawn.differs(bare, characters.get_charbox(at)))
                if hidden and plain[at] and _lacks_glyph(characters, at, code):
                    character, lacks_font = "", True
            marked.append((hidden, character))
    runs = [(hidden, _joined(c for _, c in run)) for hidden, run in groupby(marked, lambda mark: mark[0])]
    shown = "".join("\n" * ("\n" in text) if hidden else text for hidden, text in runs)
    return shown, [text for hidden, text in runs if hidden and any(map(str.isalnum, text))], lacks_font


def _lacks_glyph(characters: Any, at: int, code: int) -> bool:
    font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(characters, at))
    return not (raw.FPDFFont_GetIsEmbedded(font) or raw.FPDFFont_GetGlyphPath(font, code, 1))


def _is_legible(characters: Any, at: int) -> bool:
    """Invisible or tiny text that lies over other text would pass the comparison."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(characters, at, ctypes.byref(matrix))
    points = abs(raw.FPDFText_GetFontSize(characters, at)) * math.hypot(matrix.c, matrix.d)
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(characters, at))
    return bool(points >= SMALLEST_TYPE and mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _joined(characters: Iterable[str]) -> str:
    """PDFium gives a character outside the basic plane as two."""
    return "".join(characters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
