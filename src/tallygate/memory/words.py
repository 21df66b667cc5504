"""How notes are compared."""

import unicodedata

from tallygate.scan.words import words


def words_of(text: str, *, singly: bool = False) -> list[str]:
    """Each once, in order. `singly` adds each Chinese character."""
    return list(dict.fromkeys(words(text, characters_too=singly)))


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
