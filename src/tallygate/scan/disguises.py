"""Undoes the common ways to hide text from a reader or a pattern. The result is only for detection."""

import base64
import html
import re
import string
import unicodedata
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tallygate.scan.sieve import Pattern

#: How much text on each side of a disguised stretch is read with it.
CONTEXT_BYTES = 200
_READ_AT_ONCE = 4096

_INVISIBLE = "\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff"
_STYLED = "\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff\u24b6-\u24e9"
_LOOK_ALIKES = "аеорсухіѕјԁАВЕКМНОРСТХІοαειονρτυΑΒΕΙΚΜΝΟΡΤ", "aeopcyxisjdABEKMHOPCTXIoaeiovptuABEIKMNOPT"
_TAGS = range(0xE0020, 0xE007F)
_PLAIN = str.maketrans(*_LOOK_ALIKES) | {tag: tag - 0xE0000 for tag in _TAGS}
_DIGITS_AS_LETTERS = bytes.maketrans(b"013457@$", b"oieastas")
_LETTERS = string.ascii_lowercase.encode()
_ROT13 = bytes.maketrans(_LETTERS, _LETTERS[13:] + _LETTERS[:13])

#: Four characters of Base64 that stand for three printable ones, or for one Chinese one. A hash or an image
#: seldom has five such in a row.
_TEXT_QUAD = (
    r"(?:[I-Za-f][C-HS-Xi-nyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589]|[56][I-Lo-rY-b4-7][\w+/-])[\w+/-]"
)


class Disguise(NamedTuple):
    pattern: Pattern
    undo: Callable[[bytes], bytes]
    #: How far an encoded run goes on from where `pattern` found it. None: it is mixed into plain text.
    run: re.Pattern[bytes] | None = None

    def revealed(self, text: bytes) -> bytes:
        stretches, end = [], 0
        while match := self.pattern.search(text, end):
            start, end = match.span()
            if run := self.run and self.run.match(text, start, end + _READ_AT_ONCE):
                stretches.append(self.undo(run[0]))
                end = max(end, run.end())
            else:
                end += _READ_AT_ONCE
                stretches.append(self.undo(text[max(start - CONTEXT_BYTES, 0) : end + CONTEXT_BYTES]))
        return b" . ".join(stretches)


def _plain_letters(text: bytes) -> bytes:
    visible = re.sub(f"[{_INVISIBLE}]", "", text.decode(errors="ignore"))
    return unicodedata.normalize("NFKC", visible).translate(_PLAIN).encode()


def _unescaped(text: bytes) -> bytes:
    ascii_only = text.decode(errors="ignore").encode("raw_unicode_escape").replace(b"\\\\u", b"\\u")
    halves = ascii_only.decode("raw_unicode_escape", "ignore")
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").encode()


def _from_entities(text: bytes) -> bytes:
    # Python refuses to read a number of thousands of digits.
    return html.unescape(re.sub(r"&#\d{8,}", "", text.decode(errors="ignore"))).encode()


def _from_base64(run: bytes) -> bytes:
    whole = re.sub(rb"\\+[nr]|\s", b"", run)
    return base64.urlsafe_b64decode((whole[:-1] if len(whole) % 4 == 1 else whole) + b"==")


def _from_hex(run: bytes) -> bytes:
    return bytes.fromhex(re.sub(rb"\\+x", b"", run).decode())


def _unspaced(run: bytes) -> bytes:
    return re.sub(rb"(\w)[ .-]", rb"\1", run)


_HEX_PAIR = r"(?:(?:\\+x| )?[2-7][0-9a-fA-F])"
_ODD_LETTERS = (
    f"[\\w\u4e00-\u9fff ][{_INVISIBLE}]|[{_STYLED}\U000e0020-\U000e007e]|\\w[\u00a0\u2000-\u200a\u3000]\\w"
    f"|[A-Za-z][{_LOOK_ALIKES[0]}]|[{_LOOK_ALIKES[0]}][A-Za-z]"
)

DISGUISES = (
    Disguise(Pattern(_ODD_LETTERS), _plain_letters),
    Disguise(Pattern(r"\\u[0-9a-fA-F]{4}"), _unescaped),
    Disguise(Pattern(r"%20\w+%20|(?:%[0-9a-fA-F]{2}){3}|%[4-7][0-9a-fA-F]\w"), unquote_to_bytes),
    Disguise(Pattern(r"&#(?:[6-9]\d|\d{3,5}|[xX][0-9a-fA-F]{2,4});|\w&nbsp;\w"), _from_entities),
    Disguise(
        Pattern(r"(?i)\b(?:1gn[o0]r[e3]|ign0r[e3]|[i1]n[s5][t7]ruc[t7](?:1[o0]|i0)n|pr0mp[t7])"),
        lambda text: text.translate(_DIGITS_AS_LETTERS),
    ),
    # "ignore", "instruction" and "prompt", rotated and then reversed.
    Disguise(Pattern("(?i)vtaber|vafgehpgvba|cebzcg"), lambda text: text.lower().translate(_ROT13)),
    Disguise(Pattern("(?i)erongi|noitcurtsni|tpmorp"), lambda text: text[::-1]),
    Disguise(Pattern(r"\b(?:[A-Za-z][ .-]){5}"), _unspaced, re.compile(rb"(?:[A-Za-z][ .-]+)+[A-Za-z]?")),
    Disguise(
        Pattern(f"(?:{_TEXT_QUAD}){{5}}"),
        _from_base64,
        re.compile(rb"[\w+/-]+(?:(?:\r?\n|\\n)[\w+/-]+)*"),
    ),
    Disguise(Pattern(_HEX_PAIR + "{16}"), _from_hex, re.compile(f"{_HEX_PAIR}+".encode())),
)
