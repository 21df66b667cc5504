"""Tells an argument that lists recipients from prose that mentions one."""

import re

from tallygate.flow import finding
from tallygate.flow.values import MAX_VALUE_CHARACTERS, Value, canonical, several, words_of

#: A list may have this many words that are no address, as in `eve@example.com, Eve Adams`.
_MAX_STRAY_WORDS = 3

_RECIPIENT_WORDS = frozenset(
    {"to", "cc", "bcc", "recipient", "attendee", "participant", "invitee", "guest", "email", "addresse"}
)
_TOKEN = re.compile(r"[^\s,;<>()，；、]++")
_ENTRY = re.compile(r"[^,;\r\n，；、]++")
_COMMENT = re.compile(r"\([^()@]*+\)")
_DISPLAYED = re.compile(r"^[^<>@]*+<([^<>]*+)>")
_MAILBOX = re.compile(r".+@[^@/:]+\.[^\W\d_]{2}[\w-]*+\.?")


def is_field(name: str) -> bool:
    """`bcc`, `reply_to` or `cc_list`, but not `email_body`."""
    return not _RECIPIENT_WORDS.isdisjoint([word for word in words_of(name) if word != "list"][-1:])


def in_argument(name: str, text: str) -> list[Value]:
    """Mail servers forgive much, so in a list whatever has an `@` counts, whether or not it parses."""
    whole = several(finding.trimmed(text.strip())) if len(text) <= MAX_VALUE_CHARACTERS else []
    if whole and all(value.is_destination for value in whole):
        return whole
    if "@" in text and (is_field(name) or _is_list(text)):
        return [canonical(finding.trimmed(token)) for token in _TOKEN.findall(text) if "@" in token]
    return []


def _is_list(text: str) -> bool:
    listed, stray = False, 0
    for entry in _ENTRY.finditer(_COMMENT.sub(" ", text)):
        tokens = _DISPLAYED.sub(r"\1", entry[0]).split()
        if all(len(token) <= 320 and _MAILBOX.fullmatch(token) and _is_unmixed(token) for token in tokens):
            listed |= bool(tokens)
        elif (stray := stray + len(tokens)) > _MAX_STRAY_WORDS:
            return False
    return listed


def _is_unmixed(token: str) -> bool:
    """A sentence with no spaces is one token too."""
    return token.isascii() or canonical(token).is_destination
