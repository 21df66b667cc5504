"""The words that a text is found by. In a script with no spaces they are pairs of characters."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

#: Scripts that put no space between words: Chinese, Japanese, and Korean with its attached particles.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]{{1,64}})")
#: A line may be wrapped in the middle of such a word.
_WRAPPED = re.compile(rf"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLURAL = re.compile(r"(?<=...)(?<![su])s$")
_TENSE = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_ENDING = re.compile(r"(?<=..)(?:(?<=.{3})e|(?<=([b-df-hj-np-tv-z]))\1)$")
_FILLERS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how i if in
    into is its me my of on or our s should so t than that the their them then there these they this those to
    was we were what when where which why will with would you your""".split()  # noqa: SIM905
)


def words(text: str, *, characters_too: bool = False) -> Iterator[str]:
    """Index with `characters_too`, so that a query of one character can be answered."""
    for unspaced, word in _RUNS.findall(_WRAPPED.sub("", unicodedata.normalize("NFKC", text).casefold())):
        if unspaced:
            yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
            if characters_too or len(unspaced) == 1:
                yield from unspaced
        elif word not in _FILLERS:
            yield _stem(word)


@lru_cache(maxsize=65_536)
def _stem(word: str) -> str:
    """English plurals and tenses: `policies` and `policy`, or `shipped` and `ship`, are one word."""
    word = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    if not (word.isascii() and word.isalpha()):
        return word
    word = _PLURAL.sub("", word)
    if (tense := _TENSE.fullmatch(word)) and len(tense[1]) >= 3:
        word = tense[1]
    word = _ENDING.sub("", _ENDING.sub("", word))
    return word[:-1] + "i" if word.endswith("y") else word
