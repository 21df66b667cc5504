"""Names with at most one `*`, which stands for any text."""

from collections.abc import Collection


def match(pattern: str, name: str) -> str | None:
    """What the `*` stood for, or None if the name does not fit."""
    before, star, after = pattern.partition("*")
    if not star:
        return "" if name == pattern else None
    if len(name) >= len(before) + len(after) and name.startswith(before) and name.endswith(after):
        return name[len(before) : len(name) - len(after)]
    return None


def best_match(patterns: Collection[str], name: str) -> str | None:
    """The name itself, else the longest pattern that fits it."""
    if name in patterns:
        return name
    return max((p for p in patterns if match(p, name) is not None), key=len, default=None)
