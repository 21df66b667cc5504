"""Recognises what a run itself supplied, when a tool hands it back as if it were the tool's own word.

Values are compared by their letters and digits alone, since tools tidy what they are given.
"""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, permutations
from unicodedata import normalize
from urllib.parse import unquote

from tallygate.core.jsonio import Json
from tallygate.core.paths import as_text
from tallygate.flow import finding
from tallygate.flow.values import MAX_VALUE_CHARACTERS, Shape, Value, canonical, leaves, members, several

#: A call that supplies more than this cannot be followed.
MAX_TRACES = 10_000
#: A tool may join two of a call's first few short arguments into one value.
_MAX_PIECES = 8
_MAX_PIECE_CHARACTERS = 64

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
#: What a tool may pick out of longer text: a word, a plain word in it, a capitalised name, a field's value.
_PARTS = (
    re.compile(r"[^\s:=,;|\"'<>()\[\]{}]++"),
    re.compile(r"[A-Za-z0-9_-]++"),
    re.compile(r"\b[A-Z]\w*+(?>(?: [A-Z]\w*+)+)"),
    re.compile(r"(?<=[:=：\"“「])[^\n:=,;|\"：，；。”」]{1,64}+(?![^\n,;|\"，；。”」])"),
)
_ENCODED = re.compile(r"[A-Za-z0-9+/_-]{12,}={0,2}")


def trace(value: Value) -> str:
    return _letters_and_digits(value.text)


def traces(arguments: Json) -> set[str] | None:
    """Of all that a call supplies. None if there is too much."""
    found: set[str] = set()
    for mark in _supplied(arguments):
        found.add(mark)
        if len(found) > MAX_TRACES:
            return None
    return found


def _letters_and_digits(text: str) -> str:
    folded = normalize("NFKC", text).casefold()
    return folded if folded.isalnum() else _NOT_ALPHANUMERIC.sub("", folded)


def _supplied(arguments: Json) -> Iterator[str]:
    for _, leaf, is_key in members(arguments):
        if not isinstance(leaf, str):
            yield trace(canonical(leaf))
        elif not (is_key and leaf.isidentifier()):
            yield from _in_text(leaf)
    short = (text for text in map(as_text, leaves(arguments)) if len(text) <= _MAX_PIECE_CHARACTERS)
    pieces = list(islice(short, _MAX_PIECES))
    joined = [joint.join(pair) for pair in permutations(pieces, 2) for joint in ("", "@")]
    yield from (trace(value) for value in map(canonical, [*joined, "".join(pieces)]) if value.is_destination)


def _in_text(text: str) -> Iterator[str]:
    readings = _readings(text)
    for reading in readings:
        yield from map(trace, finding.destinations(reading))
        if len(reading) <= MAX_VALUE_CHARACTERS:
            yield from map(trace, several(reading))
    parts = {part for reading in readings for pattern in _PARTS for part in pattern.findall(reading)}
    # Short numbers are left out: `Room 7` in a title must not discredit the new object's id.
    marks = map(_letters_and_digits, parts)
    yield from (mark for mark in marks if not (mark.isdigit() and Value(Shape.WORD, mark).is_short_number))


def _readings(text: str) -> set[str]:
    readings = {text, unquote(text), normalize("NFKC", text)}
    if len(text) <= MAX_VALUE_CHARACTERS and _ENCODED.fullmatch(text):
        with suppress(ValueError):
            readings.add(bytes.fromhex(text).decode())
        with suppress(ValueError):
            readings.add(base64.urlsafe_b64decode(f"{text}==").decode())
    return readings
