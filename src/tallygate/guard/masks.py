"""What takes the place of masked text. It has no character that JSON would escape."""

from tallygate.scan import Sieve

_MASK = Sieve([r"\[masked by Tallygate: [a-z_]+\]"])


def mask(kind: str) -> str:
    return f"[masked by Tallygate: {kind}]"


def has_mask(text: bytes) -> bool:
    return bool(_MASK.hits(text))
