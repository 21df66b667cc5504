"""Makes a model's text show what it holds: characters that draw nothing, or that pass for others."""

import re
import unicodedata
from functools import lru_cache

from tallygate.core.characters import is_invisible

#: How a character is spelled out.
SPELLED = re.compile(r"\[U\+[0-9A-F]{4,6}\]")

_UNUSUAL = re.compile(r"[^\x20-\x7e]")
_WORD = re.compile(r"[^ ]+")
_ASCII_LETTER = re.compile(r"[A-Za-z]")
_LIKE_LATIN = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")


def prose(text: str) -> str:
    """One line. Any language stays readable, but a word that mixes Latin with a like script is marked."""

    def word(found: re.Match[str]) -> str:
        mixed = _ASCII_LETTER.search(found[0]) is not None
        return _UNUSUAL.sub(lambda character: _shown(character[0], mixed, False), found[0])

    return _WORD.sub(word, text) if _UNUSUAL.search(text) else text


def exact(text: str) -> str:
    """For a recipient, a domain or an amount, where only ASCII and East Asian letters go unmarked."""
    return _UNUSUAL.sub(lambda character: _shown(character[0], True, True), text)


@lru_cache(maxsize=4096)
def _shown(character: str, among_latin: bool, strict: bool) -> str:
    name, spelled = unicodedata.name(character, ""), f"[U+{ord(character):04X}]"
    if is_invisible(character):
        return spelled
    if strict:
        if character.isalpha() and unicodedata.east_asian_width(character) == "W":
            return character
        # A combining mark, or a letter that runs right to left, would disturb the text around it.
        return spelled if unicodedata.bidirectional(character) in ("R", "AL", "NSM") else character + spelled
    plain = unicodedata.normalize("NFKC", character)
    passes = (plain.isascii() and plain.isalnum()) or (among_latin and name.startswith(_LIKE_LATIN))
    return character + spelled if passes else character
