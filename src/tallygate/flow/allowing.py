"""What a contract accepts whoever chose it: allow-lists and narrow types."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from tallygate.config.contracts import Extraction
from tallygate.core import wildcards
from tallygate.core.paths import as_text
from tallygate.flow.values import HOST, Shape, Value, canonical, fold

#: Ways to climb out of a folder.
_ESCAPE = re.compile(r"(?:^|/)\.\.|[\\\x00-\x1f]|%(?:2e|2f|5c|25)", re.IGNORECASE)
_HOST = re.compile(HOST)
_NAME = re.compile(r"[\w.-]+")
_NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,6})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]{5,15}(?:Z|[+-][0-9:]{5})?)?")

_entry = lru_cache(maxsize=4096)(canonical)


def lists(entries: Iterable[str], value: Value) -> bool:
    """Whether the value itself is an entry."""
    return any(_entry(entry) == value for entry in entries)


def covers(entries: Iterable[str], value: Value) -> bool:
    return any(_covers(entry, value) for entry in entries)


def fits(extraction: Extraction, raw: Any) -> bool:
    text = as_text(raw)
    if text in map(as_text, extraction.one_of):
        return True
    if extraction.between and _NUMBER.fullmatch(text):
        return extraction.between[0] <= Decimal(text) <= extraction.between[1]
    return extraction.date and _is_date(text)


def _covers(entry: str, value: Value) -> bool:
    if entry == "*" or _entry(entry) == value:
        return True
    if entry.startswith("*@"):
        # A mail server may pass `user%elsewhere@domain` on.
        return value.shape is Shape.ADDRESS and value.text.endswith(fold(entry[1:])) and "%" not in value.text
    if _ESCAPE.search(value.text):
        return False
    if entry.startswith("*.") and value.shape is Shape.URL:
        return _HOST.fullmatch(value.host) is not None and f".{value.host}".endswith(fold(entry[1:]))
    above = _entry(entry.removesuffix("*") if entry.endswith("/*") else entry)
    if above.shape is not value.shape:
        return False
    if above.shape is Shape.URL:
        return value.text.startswith((f"{above.text}/", f"{above.text}?", f"{above.text}#"))
    if above.shape is Shape.PATH:
        return value.text.startswith(f"{above.text.removesuffix('/')}/")
    return _NAME.fullmatch(wildcards.match(above.text, value.text) or "") is not None


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False
