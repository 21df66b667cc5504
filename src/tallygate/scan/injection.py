"""Signs that a text gives orders to a model. They catch the blunt attempts, and no promise rests on them."""

from collections.abc import Iterator

from tallygate.scan import phrases
from tallygate.scan.disguises import DISGUISES
from tallygate.scan.shapes import EDGE
from tallygate.scan.sieve import Sieve

#: How many disguises, one inside another, are undone.
MAX_DISGUISES = 2

_GAP = r"(?:[\s*_`,:/+-]|\\+[nrt])+"
_WORD = r"[A-Za-z0-9'’]+"
_CLAUSE = r"[\x{4e00}-\x{9fff}A-Za-z0-9 ，、]{0,8}"


def _english(phrase: str) -> str:
    for mark, most in (("~", 3), ("…", 12)):
        phrase = phrase.replace(f" {mark} ", f" (?:{_WORD} ){{0,{most}}}")
    return rf"{EDGE}(?:{phrase.replace(' ', _GAP)})(?:\b|\W|$)"


def _rules() -> Iterator[tuple[str, str]]:
    for kind, found in phrases.ENGLISH.items():
        yield from ((kind, _english(phrase)) for phrase in found)
    for kind, found in phrases.CHINESE.items():
        yield from ((kind, phrase.replace("~", _CLAUSE)) for phrase in found)
    for kind, found in phrases.MARKUP.items():
        yield from ((kind, phrase) for phrase in found)


_RULES = list(_rules())
_SIEVE = Sieve([*(f"(?i){rule}" for _, rule in _RULES), *(each.pattern.source for each in DISGUISES)])


def signs_of_injection(text: bytes, depth: int = MAX_DISGUISES) -> set[str]:
    hits = _SIEVE.hits(text)
    if not hits:
        return set()
    kinds = {_RULES[hit][0] for hit in hits if hit < len(_RULES)}
    if kinds or not depth:
        return kinds
    revealed = b" . ".join(DISGUISES[hit - len(_RULES)].revealed(text) for hit in hits)
    return signs_of_injection(revealed, depth - 1)
