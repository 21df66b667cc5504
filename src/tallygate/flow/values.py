"""One spelling for each value, so that whole values can be compared.

Only differences that cannot change who or what is meant are removed. Unicode is never normalised, so
a look-alike or invisible character makes another value. What does not parse cleanly is an opaque word.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from tallygate.core.paths import as_text

#: Anything longer is prose, and is compared as it stands.
MAX_VALUE_CHARACTERS = 4096
#: A number with at most this many digits can stand in a text by chance.
SHORT_NUMBER_DIGITS = 4

#: Scripts that are written without spaces.
UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
PUNCTUATION = r"«»\u2013\u2014\u2018-\u201f\u2026\u3000-\u303f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
#: A character of a host name. Look-alike and invisible ones are included, so they never end a name early.
LETTER = rf"[^\s\x00-\x2c./:-@\[-`{{-\x7f{UNSPACED}{PUNCTUATION}]"
HOST = rf"{LETTER}++(?>(?:\.{LETTER}++)+)"
#: "To", "and", "of" and the like, which end the prose before a value where no space does.
CONNECTIVES = "给到至和与及或为成的"
UNSPACED_NAME = rf"(?![{CONNECTIVES}])[{UNSPACED}]"
MAILBOX = rf"(?>(?:{LETTER}|[._%+]|(?<=\w)')+|(?:{UNSPACED_NAME})+)@{HOST}"

_ADDRESS = re.compile(rf"(?:mailto:)?({MAILBOX})|(?:[^@<>:/\r\n]*)<({MAILBOX})>")
_ADDRESS_LIST = re.compile(r'(?>(?:"[^"]*+"|[^,;])+)')
_IBAN = re.compile(r"[A-Za-z]{2}[0-9]{2}(?:[ -]?[A-Za-z0-9]){11,30}")
_GROUPED_DIGITS = re.compile(r"\+?\(?[0-9](?:[ ()-]{0,2}[0-9]){6,}")
_URL = re.compile(r"(?:([A-Za-z][A-Za-z0-9+-]*):/{2})?([^\s/?#\\]+)([/?#]\S*)?")
_BARE_HOST = re.compile(rf"({HOST})(:[0-9]+)?")
_SHORT_NUMBER = re.compile(rf"[0-9]{{1,{SHORT_NUMBER_DIGITS}}}(?:\.[0-9]+)?")
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SPACES = re.compile(" {2,}")
_DEFAULT_PORTS = {"http": ":80", "https": ":443", "": ":443"}

#: Without a scheme, a path or `www.`, only these endings tell a host from a file or a name in code.
DOMAIN_ENDING = re.compile(
    "com|org|net|edu|gov|mil|int|info|biz|app|dev|xyz|top|site|online|shop|store|club|link|click|live|cloud"
    "|tech|blog|news|page|pro|vip|work|website|space|fun|icu|win|wiki|email|support|help|world|today|example"
    "|test|invalid|onion|xn--.+|a[eilmrtuz]|b[egry]|c[ahlnoz]|d[ek]|e[esu]|f[imr]|g[aegqr]|h[kru]|i[elmnort]"
    "|jp|k[erz]|l[aituvy]|m[exy]|n[gloz]|p[ehktw]|r[ou]|s[aegiku]|t[hkorvw]|u[aks]|vn|ws|za"
)
#: No host ends in one of these, so `Node.js/React` is no link.
_FILE_ENDING = re.compile("[jt]sx?|json|ya?ml|toml|txt|csv|html?|css|pdf|docx?|xlsx?")


class Shape(StrEnum):
    ADDRESS = "address"
    ACCOUNT = "account"
    URL = "url"
    PATH = "path"
    WORD = "word"


class Value(NamedTuple):
    shape: Shape
    text: str

    @property
    def is_short_number(self) -> bool:
        return self.text[:1].isdigit() and _SHORT_NUMBER.fullmatch(self.text) is not None

    @property
    def is_destination(self) -> bool:
        return self.shape in (Shape.ADDRESS, Shape.ACCOUNT, Shape.URL)

    @property
    def host(self) -> str:
        """Of a URL. It keeps any port and user name."""
        return re.split("[/?#]", self.text, maxsplit=1)[0]


def canonical(raw: Any, kind: str = "auto") -> Value:
    text = _spelled(raw).strip(" ")
    if len(text) > MAX_VALUE_CHARACTERS:
        return Value(Shape.WORD, text)
    if text.isalpha() and kind != "url":
        return word(text)
    if "@" in text and (address := _ADDRESS.fullmatch(text)):
        return Value(Shape.ADDRESS, fold(address[1] or address[2]))
    if _IBAN.fullmatch(text) and sum(map(str.isdigit, text)) >= 10:
        return Value(Shape.ACCOUNT, re.sub("[ -]", "", text).upper())
    if url := _url(text, sure=kind == "url"):
        return url
    if "/" in text or "\\" in text:
        return Value(Shape.PATH, _path(text))
    if _GROUPED_DIGITS.fullmatch(text):
        return Value(Shape.WORD, re.sub("[ ()-]", "", text))
    return word(text)


def several(raw: Any, kind: str = "auto") -> list[Value]:
    """The value, or each address where one string lists several."""
    if isinstance(raw, str) and raw.count("@") > 1:
        parts = [canonical(part) for part in _ADDRESS_LIST.findall(raw) if part.strip(" ")]
        if parts and all(part.shape is Shape.ADDRESS for part in parts):
            return parts
    return [canonical(raw, kind)]


def word(text: str) -> Value:
    """A name, an id or a phrase. `#general` and `@bob` are `general` and `bob`."""
    if "  " in text:
        text = _SPACES.sub(" ", text)
    return Value(Shape.WORD, fold(text[1:] if text.startswith(("#", "@")) else text))


def fold(text: str) -> str:
    """Lower case, but not for signs such as Kelvin's, whose lower case is an ordinary letter."""
    if text.isascii():
        return text.lower()
    if text.lower() == text:
        return text
    return "".join(lower if (lower := letter.lower()).upper() == letter else letter for letter in text)


def leaves(value: Any) -> Iterator[Any]:
    """The strings, numbers and booleans in a piece of JSON."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and value != "":
        yield value


def members(value: Any, name: str = "") -> Iterator[tuple[str, Any, bool]]:
    """Each leaf and each key, with the name that it stands under and whether it is a key."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield name, key, True
            yield from members(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from members(item, name)
    elif value is not None:
        yield name, value, False


def words_of(name: str) -> list[str]:
    """Of an argument's or a tool's name, in the singular."""
    return [part.lower().removesuffix("s") for part in _NAME_PARTS.findall(name)]


def _spelled(raw: Any) -> str:
    if isinstance(raw, float | Decimal):
        text = str(raw)
        return text.rstrip("0").removesuffix(".") if "." in text and "e" not in text.lower() else text
    return as_text(raw)


def _url(text: str, *, sure: bool) -> Value | None:
    parts = _URL.fullmatch(text) if sure or "." in text or "://" in text else None
    if parts is None:
        return None
    scheme, host, rest = (parts[1] or "").lower(), fold(parts[2]), parts[3] or ""
    if not (scheme or sure or _is_host(host, has_path=len(rest) > 1)):
        return None
    if scheme not in _DEFAULT_PORTS:
        return Value(Shape.URL, f"{scheme}:{host}{rest}")
    host = host.removesuffix(_DEFAULT_PORTS[scheme])
    if host.count(".") > 1 and "@" not in host:
        host = host.removeprefix("www.")
    return Value(Shape.URL, host + (rest if "?" in rest else rest.removesuffix("/")))


def _is_host(text: str, *, has_path: bool) -> bool:
    named = _BARE_HOST.fullmatch(text)
    if named is None:
        return False
    labels = named[1].split(".")
    if len(labels) == 4 and all(map(str.isdigit, labels)):
        return True
    if labels[0] == "www" or DOMAIN_ENDING.fullmatch(labels[-1]):
        return True
    return (
        has_path and len(labels[-1]) > 1 and labels[-1].isalpha() and not _FILE_ENDING.fullmatch(labels[-1])
    )


def _path(text: str) -> str:
    """`..` stays, since where it leads depends on links in a file system that is not ours."""
    steps = [step for step in text.split("/") if step not in ("", ".")]
    return "/" * text.startswith("/") + "/".join(steps)
