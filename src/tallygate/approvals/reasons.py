"""The policy's reason codes, in words for the person who is asked."""

_WORDS: dict[str, str] = {}


def in_words(code: str) -> str:
    """A tenant's own rule is known only by its code."""
    return _WORDS.get(code) or f"The policy gives this reason: {code.replace('_', ' ')}."
