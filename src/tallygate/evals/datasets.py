"""Reads a labelled dataset: a table, or JSON Lines, of inputs and the label that each should get."""

import csv
import io
import unicodedata
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, TooLarge, quoted
from tallygate.evals.digests import content_id
from tallygate.evals.submissions import MAX_CASES, MAX_LABEL_CHARACTERS

MAX_BYTES = 256 * 2**20
#: How far down the header may be, under a title or notes.
MAX_HEADER_ROW = 20

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_DELIMITERS = ",;\t|"
_NAMING = "name them with --input-column and --label-column"

#: Where a row is in the file, and its cells by column.
_Rows = Iterator[tuple[str, Mapping[str, object]]]


class Columns(NamedTuple):
    """The names that each column may have, the likeliest first."""

    input: tuple[str, ...] = ("input", "text", "prompt", "query", "question")
    label: tuple[str, ...] = ("expected", "expected label", "label", "expected output", "answer", "category")


@dataclass(frozen=True, order=True)
class Example:
    id: str
    input: str
    expected: str


def read(path: Path, columns: Columns) -> list[Example]:
    """An example that is there twice counts once. Without an `id`, its input gives it one."""
    text = read_text(path)
    rows = _json_rows(text) if path.suffix.lower() in _JSON_SUFFIXES else _table_rows(text, columns)
    found: dict[str, Example] = {}
    try:
        for place, row in rows:
            example = _example(place, {_name(name): value for name, value in row.items()}, columns)
            if found.setdefault(example.id, example) != example:
                raise Refusal(f"{place} has the id or input of an earlier example, and differs from it")
            if len(found) > MAX_CASES:
                raise TooLarge(f"there are over {MAX_CASES:,} examples")
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal.message}", hint=refusal.hint) from None
    if not found:
        raise Refusal(f"{path} has no examples")
    return list(found.values())


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise TooLarge(f"{path} is over {MAX_BYTES // 2**20} MiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text", hint="save it as UTF-8") from None


def _json_rows(text: str) -> _Rows:
    if text.lstrip().startswith("["):
        values = [(f"item {n}", one) for n, one in enumerate(jsonio.parse(text.encode(), "the file"), 1)]
    else:
        lines = ((f"line {n}", line.strip()) for n, line in enumerate(text.split("\n"), 1))
        values = [(place, jsonio.parse(line.encode(), place)) for place, line in lines if line]
    for place, value in values:
        if not isinstance(value, dict):
            raise Refusal(f"{place} is not a JSON object")
        yield place, value


def _table_rows(text: str, columns: Columns) -> _Rows:
    csv.field_size_limit(MAX_BYTES)
    delimiter, depth, header = _header(text, columns)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in islice(reader, depth, None):
            place = f"line {reader.line_num}"
            named = list(zip_longest(header, cells, fillvalue=""))
            if any(cell.strip() and not name for name, cell in named):
                raise Refusal(
                    f"{place} has a cell with no heading", hint=f"quote text that has {delimiter!r}"
                )
            if any(map(str.strip, cells)) and list(map(_name, cells)) != header:
                yield place, dict(named)
    except csv.Error as error:
        hint = "put quotes around the whole cell, and double those inside it"
        raise Refusal(f"line {reader.line_num} is not valid CSV: {error}", hint=hint) from None


def _header(text: str, columns: Columns) -> tuple[str, int, list[str]]:
    """The delimiter is the one under which some row names both columns."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for depth, cells in enumerate(islice(reader, MAX_HEADER_ROW), 1):
            names = list(map(_name, cells))
            chosen = [_column(names, choices) for choices in columns]
            if None in chosen:
                continue
            if twice := next((name for name in (*chosen, "id") if names.count(name or "") > 1), None):
                raise Refusal(f"two columns are called {twice!r}")
            # A table that starts further right has its first column unnamed, as has a data frame's index.
            return delimiter, depth, [names[0] or "#", *names[1:]]
    wanted = f"{columns.input[0]!r} and {columns.label[0]!r}"
    raise Refusal(f"no row names the columns {wanted}, of the first {MAX_HEADER_ROW}", hint=_NAMING)


def _example(place: str, row: Mapping[str, object], columns: Columns) -> Example:
    text, label = (_cell(place, row, choices) for choices in columns)
    name = _cell(place, row, ("id",)) if str(row.get("id") or "").strip() else content_id(text)
    if len(name) > MAX_LABEL_CHARACTERS or not name.isprintable():
        raise Refusal(f"{place}: an id is up to {MAX_LABEL_CHARACTERS} printable characters")
    return Example(name, text, label)


def _cell(place: str, row: Mapping[str, object], choices: tuple[str, ...]) -> str:
    column = _column(row, choices)
    value = row[column] if column else None
    if isinstance(value, dict | list):
        raise Refusal(f"{place}: {quoted(column)} is not text or a number")
    if value is None or not str(value).strip():
        raise Refusal(f"{place} has no {quoted(column or choices[0])}", hint=None if column else _NAMING)
    return value.strip() if isinstance(value, str) else jsonio.encode(value).decode()


def _column(names: Container[str], choices: tuple[str, ...]) -> str | None:
    return next((name for name in map(_name, choices) if name in names), None)


def _name(heading: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", heading).replace("_", " ").casefold().split())
