"""CSV that a spreadsheet opens as text and numbers, and never runs."""

import csv
import io
from collections.abc import Iterable

#: Excel reads the full-width forms as these too.
_FORMULA = tuple("=+-@＝＋－＠")


def encode(rows: Iterable[Iterable[object]]) -> bytes:
    """Text is always quoted, or a spreadsheet that splits at semicolons would find new cells inside it."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA) or not cell[:1].isprintable())
    return f"'{cell}" if risky else cell
