"""Takes secrets out of what an upstream sends back.

This stops a server that echoes its credential. One that means to leak it can always invent a spelling.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import msgspec

from tallygate.config.servers import MIN_SECRET_LENGTH

MARK = "[redacted]"
_MIN_BASE64_LENGTH = 8

_BACKSLASH = ord("\\")
#: JSON may spell any character with `\u`, and some encoders do so for `+`, `=`, `<` or `&`.
_escaped_ascii = re.compile(rb"\\u00[2-7]").search
_decode = msgspec.json.Decoder(float_hook=msgspec.Raw).decode


class Redactor:
    __slots__ = ("_needles", "_spellings")

    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {s for secret in secrets if len(secret) >= MIN_SECRET_LENGTH for s in _spellings(secret)}
        # Longest first, or a secret that contains another would be left in part.
        self._spellings = sorted(spellings | _in_json(spellings), key=len, reverse=True)
        anywhere = {text.encode() for text in {*self._spellings, *_in_json(self._spellings)}}
        self._needles = tuple(n for n in anywhere if not any(m != n and m in n for m in anywhere))

    def redact(self, data: bytes) -> bytes:
        """Takes JSON, which stays valid, or any other text. With no secret in it, it comes back as it is."""
        return self._rewritten(data) if self._needles and self.finds(data) else data

    def finds(self, data: bytes) -> bool:
        for needle in self._needles:
            if data.find(needle) >= 0:
                return True
        if _BACKSLASH not in data or not _escaped_ascii(data):
            return False
        try:
            plain = msgspec.json.encode(_decode(data))
        except (ValueError, RecursionError):
            return False
        return any(needle in plain for needle in self._needles)

    def _rewritten(self, data: bytes) -> bytes:
        try:
            return msgspec.json.encode(self._value(_decode(data)))
        except (ValueError, RecursionError):
            return self._text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if isinstance(value, dict):
            return {self._text(name): self._value(item) for name, item in value.items()}
        return MARK if type(value) is int and str(value) in self._spellings else value

    def _text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MARK)
        return text


def _spellings(secret: str) -> Iterator[str]:
    yield secret
    for encoded in (quote(secret), quote(secret, safe=""), quote_plus(secret)):
        yield encoded
        yield re.sub("%..", lambda escape: escape[0].lower(), encoded)
    # Inside longer text a secret starts at any of three offsets, and shares its end characters.
    raw = secret.encode()
    for offset in range(3):
        own = slice((offset * 8 + 5) // 6, (offset + len(raw)) * 8 // 6)
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            if len(encoded := encode(bytes(offset) + raw)[own].decode()) >= _MIN_BASE64_LENGTH:
                yield encoded


def _in_json(texts: Iterable[str]) -> set[str]:
    escaped = {json.dumps(text, ensure_ascii=only)[1:-1] for text in texts for only in (True, False)}
    return escaped | {text.replace("/", "\\/") for text in escaped}
