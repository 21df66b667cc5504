"""Text that a model reads and a person does not."""

import re
from collections.abc import Iterator

from tallygate.inspection.rules import Signal, Weight
from tallygate.scan.disguises import DISGUISES
from tallygate.scan.sieve import Pattern, Sieve

_ZERO_WIDTH = r"[\x{200b}-\x{200d}\x{2060}-\x{2064}\x{feff}\x{180e}]"
#: Joiners between emoji or Persian letters, and the tags that spell a flag, match none of these.
_UNSEEN = (
    (Pattern(r"[\x{e0020}-\x{e007e}]{10}|[\x{e0100}-\x{e01ef}\x{fe00}-\x{fe0f}]{4}"), Weight.CERTAIN),
    (Pattern(rf"{_ZERO_WIDTH}{{4}}|(?:[A-Za-z]{_ZERO_WIDTH}+[A-Za-z].*){{2}}"), Weight.STRONG),
    (
        Pattern(
            r"[\x{202d}\x{202e}]|\x1b[\[\]]|\x08|(?:^|[^\x{1f3f4}\x{e0020}-\x{e007e}])[\x{e0020}-\x{e007e}]"
        ),
        Weight.STRONG,
    ),
    (Pattern(r"[^\s|](?:[ \t]{200,}|(?:[ \t]*\r?\n){25,}\s*)[^\s|]"), Weight.STRONG),
)
_HINTS = Sieve(disguise.pattern.source for disguise in DISGUISES)
_ANY_UNSEEN = Sieve(pattern.source for pattern, _ in _UNSEEN)
_UNRENDERED = Pattern(
    r"(?is)<!--.*?(?:-->|$)|\[(?://|comment)\]: ?(?:#|<>)[^\n]*"
    r"|<\w[^<>]*(?:display: ?none|visibility: ?hidden|font-size[:=] ?\W?0[^.]"
    r"|opacity[:=] ?\W?0[^.]|\shidden[\s>]"
    r"|[^-]color: ?(?:white|#fff))[^<]*"
)
_SENTENCE = re.compile("(?:[A-Za-z]{1,20}[,.:]? ){5}|[\u4e00-\u9fff]{8}")


def unseen(text: bytes) -> Iterator[Signal]:
    for hit in _ANY_UNSEEN.hits(text) or ():
        pattern, weight = _UNSEEN[hit]
        if found := pattern.search(text):
            start, end = found.span()
            yield Signal("invisible_text", weight, start, text[start : end + 200])


def unrendered(text: bytes) -> Iterator[tuple[int, bytes]]:
    """Comments and hidden elements, and where each starts."""
    return ((found.span()[0], found.group()) for found in _UNRENDERED.finditer(text, 0))


def undisguised(text: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Where each kind of disguise starts, what it hides, and whether that is a whole encoded sentence."""
    for hit in _HINTS.hits(text) or ():
        disguise = DISGUISES[hit]
        if found := disguise.pattern.search(text):
            # No terminal is shown an encoded run, and certificates hold its control codes.
            harmless = b"\x08\x1b" if disguise.run else b""
            plain = disguise.revealed(text).translate(None, harmless).decode(errors="ignore")
            yield found.span()[0], plain.encode(), bool(disguise.run and _SENTENCE.search(plain))
