"""Makes text that a regular expression matches. Whoever uses it checks it, so a guess may be wrong."""

import re
import string
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

MAX_CHARACTERS = 10_000

_USUAL_REPEATS = 5
_ALPHABETS = (string.ascii_lowercase, string.digits[1:], string.ascii_uppercase, string.punctuation + "0 ")
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def matching(pattern: str, seed: int) -> str | None:
    """Where the pattern leaves a choice, other seeds give other text."""
    try:
        return _spelled(_parser.parse(pattern), seed)
    except (re.error, OverflowError, RecursionError):
        return None


def _spelled(parts: Iterable[tuple[Any, Any]], seed: int) -> str:
    text = ""
    for operator, argument in parts:
        match operator.name:
            case "LITERAL":
                text += chr(argument)
            case "IN":
                text += _member(argument, seed)
            case "ANY" | "NOT_LITERAL":
                text += string.ascii_lowercase[seed % 26]
            case "BRANCH":
                text += _spelled(argument[1][0], seed)
            case "SUBPATTERN":
                text += _spelled(argument[-1], seed)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, repeated = argument
                times = max(least, min(most, _USUAL_REPEATS)) if least or len(repeated) == 1 else 0
                text += _spelled(repeated, seed) * min(times, MAX_CHARACTERS)
        if len(text) > MAX_CHARACTERS:
            raise OverflowError
    return text


def _member(items: list[tuple[Any, Any]], seed: int) -> str:
    negated = items[0][0].name == "NEGATE"
    for alphabet in _ALPHABETS:
        if fitting := [c for c in alphabet if any(_has(*item, c) for item in items) != negated]:
            return fitting[seed % len(fitting)]
    return ""


def _has(operator: Any, argument: Any, character: str) -> bool:
    match operator.name:
        case "LITERAL":
            return bool(argument == ord(character))
        case "RANGE":
            return ord(character) in range(argument[0], argument[1] + 1)
        case "CATEGORY":
            found = re.match(_CATEGORIES[argument.name.rpartition("_")[2]], character)
            return bool(found) != ("_NOT_" in argument.name)
    return False
