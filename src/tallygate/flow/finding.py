"""Finds addresses, accounts and links in prose, in time linear in its length."""

import re
from collections.abc import Iterator

from tallygate.flow.values import (
    HOST,
    LETTER,
    MAILBOX,
    MAX_VALUE_CHARACTERS,
    PUNCTUATION,
    UNSPACED,
    UNSPACED_NAME,
    Shape,
    Value,
    canonical,
)

#: A link runs on for as long as any client might take it to, so nothing can be hung on a vouched one.
REST = rf'(?>(?:[^\s<>"`\]{PUNCTUATION}]|\](?!\())*)'
_LINK = rf"(?<![A-Za-z0-9])(?:[A-Za-z]{{2,16}}:/{{2}}|mailto:){REST}"
_ADDRESS = (
    rf"(?:(?<!{LETTER})(?<![._%+])(?<!\w')(?![{UNSPACED}])|(?<!{UNSPACED_NAME})(?=[{UNSPACED}])){MAILBOX}"
)
_BARE_LINK = rf"(?<!{LETTER}){HOST}(?::[0-9]++)?(?:[/?#]{REST})?"
_DOTTED = re.compile(f"{_LINK}|{_ADDRESS}|{_BARE_LINK}")

IBAN = (
    r"(?<![A-Za-z0-9])[A-Za-z]{2}[0-9]{2}"
    r"(?:[A-Za-z0-9]{11,30}|(?:[ -][A-Za-z0-9]{4}){2,7}(?:[ -][A-Za-z0-9]{1,3})?)(?![A-Za-z0-9])"
)
_IBAN = re.compile(IBAN)
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_MAX_TRAILING = 8


def destinations(text: str) -> Iterator[Value]:
    yield from _dotted(text)
    for found in dict.fromkeys(_IBAN.findall(text)):
        if (value := canonical(account_in(found))).shape is Shape.ACCOUNT:
            yield value


def links(text: str) -> Iterator[Value]:
    return (value for value in _dotted(text) if value.shape is not Shape.ADDRESS)


def trimmed(token: str) -> str:
    """Without the punctuation of the sentence around it."""
    for _ in range(_MAX_TRAILING):
        last = token[-1:]
        unopened = last in _CLOSERS and token.count(last) > token.count(_CLOSERS[last])
        if not (unopened or last in ".,;:!?'*_"):
            break
        token = token[:-1]
    return token


def account_in(spaced: str) -> str:
    """Short words after an IBAN look like more of its groups. Its check digits say where it ends."""
    groups = spaced.split(" ")
    for end in range(len(groups), 3, -1):
        compact = "".join(groups[:end]).replace("-", "")
        if int("".join(str(int(sign, 36)) for sign in compact[4:] + compact[:4])) % 97 == 1:
            return " ".join(groups[:end])
    while groups[-1].isalpha():
        groups.pop()
    return " ".join(groups)


def _dotted(text: str) -> Iterator[Value]:
    for chunk in dict.fromkeys(chunk for chunk in text.split() if "." in chunk[:-1] or ":/" in chunk):
        for found in _DOTTED.findall(chunk):
            value = canonical(trimmed(found))
            if value.is_destination:
                yield value
            elif "://" in found or found.startswith("mailto:") or len(found) > MAX_VALUE_CHARACTERS:
                # A link too odd or too long to parse is still a link.
                yield Value(Shape.URL, found)
