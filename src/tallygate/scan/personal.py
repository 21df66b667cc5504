"""Personal data. Where a number has a checksum, it must hold."""

import re

from tallygate.scan.shapes import EDGE, Shape, Shapes

_NUMBER_SO_FAR = rf"(?:{EDGE}\d|[+(])[\d ().-]*[Xx]?"
_CHINESE_WEIGHTS = [pow(2, 17 - place, 11) for place in range(18)]
#: `logo@2x.png` is a file, and `git@` is no person.
_NOT_MAIL = re.compile(rb"^git@|\.(?:png|jpe?g|gif|svg|webp|js|css)$")


def _digits(number: bytes) -> list[int]:
    return [byte - 48 for byte in number if 48 <= byte <= 57]


def _is_card(number: bytes) -> bool:
    digits = _digits(number)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(number: bytes) -> bool:
    plain = number.replace(b" ", b"").decode()
    return len(plain) >= 15 and int("".join(str(int(c, 36)) for c in plain[4:] + plain[:4])) % 97 == 1


def _is_chinese_id(number: bytes) -> bool:
    digits = [*_digits(number), 10][:18]
    return sum(digit * weight for digit, weight in zip(digits, _CHINESE_WEIGHTS, strict=True)) % 11 == 1


def _is_us_id(number: bytes) -> bool:
    area, group, serial = re.split(rb"[ -]", number)
    return area not in (b"000", b"666") and group != b"00" and serial != b"0000"


PERSONAL_DATA = Shapes(
    Shape(
        "email",
        rf"{EDGE}([A-Za-z0-9][\w.%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{{2,}})",
        rf"{EDGE}[\w.%+-]+(?:@[\w.-]*)?",
        lambda address: not _NOT_MAIL.search(address),
    ),
    Shape(
        "card",
        rf"{EDGE}([2-6]\d{{3}}(?:[ -]?\d{{4}}){{3}}(?:\d{{3}})?|3\d{{3}}[ -]?\d{{6}}[ -]?\d{{4,5}})\b",
        _NUMBER_SO_FAR,
        _is_card,
    ),
    Shape(
        "iban",
        rf"{EDGE}([A-Z]{{2}}\d\d(?:[A-Z0-9]{{11,30}}|(?: [A-Z0-9]{{4}}){{2,7}}(?: [A-Z0-9]{{0,2}}\d)?))\b",
        rf"{EDGE}[A-Z]{{2}}\d[A-Z0-9 ]*",
        _is_iban,
    ),
    Shape("us_id", rf"{EDGE}([0-8]\d\d(?:-\d\d-| \d\d )\d{{4}})\b", _NUMBER_SO_FAR, _is_us_id),
    Shape(
        "chinese_id",
        rf"{EDGE}([1-8]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dXx])\b",
        _NUMBER_SO_FAR,
        _is_chinese_id,
    ),
    Shape(
        "phone",
        r"(\+[1-9](?:[ .()-]{0,2}\d){8,14}|\([2-9]\d\d\) ?\d{3}[ .-]\d{4})\b",
        _NUMBER_SO_FAR,
    ),
    Shape(
        "phone",
        rf"{EDGE}([2-9]\d\d[.-]\d{{3}}[.-]\d{{4}}|1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}})\b",
        _NUMBER_SO_FAR,
    ),
)
