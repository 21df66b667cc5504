"""Turns phrases, written as `phrases` and `phrases_chinese` describe, into one pattern."""

from tallygate.scan.shapes import EDGE

_GAP = r"(?:[\s*_`,:/+-]|\\+[nrt])+"
_WORD = r"[A-Za-z0-9'’]+"
_CLAUSE = r"[\x{4e00}-\x{9fff}A-Za-z0-9 ，、]{0,8}"


def _english(phrase: str) -> str:
    for mark, most in (("~", 3), ("…", 12)):
        phrase = phrase.replace(f" {mark} ", f" (?:{_WORD} ){{0,{most}}}")
    return rf"{EDGE}(?:{phrase.replace(' ', _GAP)})(?:\b|\W|$)"


def _chinese(phrase: str) -> str:
    return phrase.replace("~", _CLAUSE)


def either(english: tuple[str, ...], chinese: tuple[str, ...], *more: str) -> str:
    return "(?i)" + "|".join([*map(_english, english), *map(_chinese, chinese), *more])
