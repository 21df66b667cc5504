"""What a reply states that can be looked up in what the model was given: citations, figures, quotes, ids."""

import re
from functools import cached_property, lru_cache

from tallygate.guard.given import Given
from tallygate.scan import Shape, Shapes
from tallygate.scan.shapes import EDGE
from tallygate.scan.sieve import beginnings, literal

CITATIONS = Shapes(
    Shape("citation", r"\[(?i:source|doc|ref|cite|来源)[:：] ?([^\]\n]{1,200})\]", r"\[[^\]\n]{0,210}"),
    Shape("citation", r"【([^】\n]{1,200})】", r"【[^】\n]{0,200}"),
)

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
#: Small whole numbers are mostly counts and list marks, so a figure has a unit, a fraction or three digits.
FIGURES = Shapes(
    Shape("claim", rf"([$€£¥]{_NUMBER}|\b{_NUMBER}[%元]?)", r"[$€£¥][\d,.]*|\b\d[\d,.]*"),
)
QUOTATIONS = Shapes(
    Shape("claim", r"“([^“”\n]{20,500})”", r"“[^“”\n]{0,500}"),
    Shape("claim", r'(?:^|[\s(])"([^\s"][^"\n]{19,499})"', r'(?:^|[\s(])(?:"[^"\n]{0,500})?'),
)


@lru_cache(maxsize=256)
def resource_ids(prefixes: tuple[str, ...]) -> Shapes:
    start = f"(?:{'|'.join(map(literal, prefixes))})"
    return Shapes(
        Shape(
            "resource",
            rf"{EDGE}({start}[\w-]*[A-Za-z0-9])",
            rf"{EDGE}(?:{beginnings(prefixes)}|{start}[\w-]*)",
        )
    )


class Grounds:
    def __init__(self, given: Given) -> None:
        self._given = given

    def lacks(self, value: bytes) -> bool:
        return not self._given.has(value.strip())

    def lacks_quotation(self, quotation: bytes) -> bool:
        return _words(quotation).strip(b".,") not in self._words

    def lacks_figure(self, figure: bytes) -> bool:
        if figure.isdigit() and len(figure) < 3:
            return False
        return not _numbers(figure) <= self._numbers

    @cached_property
    def _words(self) -> bytes:
        return _words(self._given.text)

    @cached_property
    def _numbers(self) -> set[bytes]:
        return _numbers(self._given.text)


def _words(text: bytes) -> bytes:
    return b" ".join(text.replace(b"\\n", b" ").lower().split())


def _numbers(text: bytes) -> set[bytes]:
    """`1,200.50` and `1200.5` are the same."""
    plain = (number.replace(b",", b"") for number in re.findall(_NUMBER.encode(), text))
    return {number.rstrip(b"0").rstrip(b".") if b"." in number else number for number in plain}
