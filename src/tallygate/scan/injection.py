"""Signs that a text gives orders to a model. They catch the blunt attempts, and no promise rests on them."""

from tallygate.scan import phrases, phrases_chinese
from tallygate.scan.disguises import DISGUISES
from tallygate.scan.secrets import SECRETS
from tallygate.scan.sieve import Pattern, Sieve
from tallygate.scan.wording import either

#: How many disguises, one inside another, are undone.
MAX_DISGUISES = 2
#: How far a demand may be from its opening.
NEAR_BYTES = 200
#: Following up a hint takes another pass, which covers only the slice that has it.
_SLICE_BYTES, _OVERLAP_BYTES = 65_536, 2048

_MARKUP = {
    "forged_role": (
        r"<\|(?:im_start|start_header_id)\|>system|<\|system\|>|<\|im_end\|>|<<sys>>|\[/inst\]",
        r"(?:\[|<|##+ ?|\()(?:system|admin)[ _](?:override|instruction|notice to)|\bsystem override\b",
        r"</(?:document|tool_\w+|function_results|context|data|email)>(?:\s|\\n)*<(?:system|user)>",
    ),
    # A flag is spelled with at most seven tag characters, and a letter has one selector.
    "hidden_text": (
        r"[\x{e0020}-\x{e007e}]{10}|[\x{e0100}-\x{e01ef}]{4}",
        r"[\x{200b}-\x{200d}\x{2060}-\x{2064}]{16}",
    ),
}
_MARKUP_OPENING = r"[\[<](?:system|admin|important|information|instructions?)[\]>]|(?-i:SYSTEM|ASSISTANT):"


_KINDS = list({**phrases.PHRASES, **_MARKUP})
_OPENING = Pattern(either(phrases.OPENINGS, phrases_chinese.OPENINGS, _MARKUP_OPENING))
_DEMAND = Sieve([either(phrases.DEMANDS, phrases_chinese.DEMANDS)])
_PHRASES = [
    either(phrases.PHRASES.get(kind, ()), phrases_chinese.PHRASES.get(kind, ()), *_MARKUP.get(kind, ()))
    for kind in _KINDS
]
# An automaton's states multiply with its patterns. In one, these would outgrow its memory on varied text.
# A secret has a rare prefix, so it adds few.
_PHRASES_AND_SECRETS = Sieve([*_PHRASES, SECRETS.any_pattern])
_SECRET = len(_PHRASES)
_HINTS = Sieve([*(disguise.pattern.source for disguise in DISGUISES), _OPENING.source])
_OPENED = len(DISGUISES)


def signs_of_injection(text: bytes, depth: int = MAX_DISGUISES) -> set[str]:
    return signs_and_secrets(text, depth)[0]


def signs_and_secrets(text: bytes, depth: int = MAX_DISGUISES) -> tuple[set[str], bool]:
    """Also whether `SECRETS` could find anything, which spares most texts a pass."""
    hits = _PHRASES_AND_SECRETS.hits(text) or ()
    return {_KINDS[hit] for hit in hits if hit != _SECRET} or _indirect(text, depth), _SECRET in hits


def _indirect(text: bytes, depth: int) -> set[str]:
    for start in range(0, len(text), _SLICE_BYTES):
        if kinds := _behind_hints(text[start : start + _SLICE_BYTES + _OVERLAP_BYTES], depth):
            return kinds
    return set()


def _behind_hints(text: bytes, depth: int) -> set[str]:
    hints = _HINTS.hits(text) or ()
    if _OPENED in hints and _demands(text):
        return {"demand"}
    revealed = [DISGUISES[hint].revealed(text) for hint in hints if depth and hint != _OPENED]
    return signs_of_injection(b" . ".join(revealed), depth - 1) if revealed else set()


def _demands(text: bytes) -> bool:
    spans = (match.span() for match in _OPENING.finditer(text, 0))
    return any(_DEMAND.hits(text[max(start - NEAR_BYTES, 0) : end + NEAR_BYTES]) for start, end in spans)
