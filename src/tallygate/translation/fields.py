"""Reads a request's fields, and refuses by name. `at` is the path to their holder, with its closing dot."""

from collections.abc import Iterator, Mapping, Set
from typing import TypeVar

from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

T = TypeVar("T")

MAX_NAMED = 10

_KINDS = {str: "text", bool: "true or false", dict: "an object", list: "a list"}
_OR_IGNORE = "leave it out, or have it listed in the route's ignore_fields"
_EMPTY: tuple[object, ...] = (None, "", [], {})


class Untranslatable(Refusal):
    code = "unsupported_parameter"

    def __init__(self, *paths: str, hint: str = "leave it out") -> None:
        named = ", ".join(quoted(path, 120) for path in paths[:MAX_NAMED])
        super().__init__(f"{named} cannot be carried to this model, which speaks Messages", hint=hint)


def only(holder: Json, at: str, read: Set[str], defaults: Mapping[str, tuple[object, ...]] = {}) -> None:
    """Refuses each field that is neither in `read` nor idle."""
    if holder.keys() <= read:
        return
    others = (name for name in holder if name not in read and holder[name] not in _EMPTY)
    if refused := [at + name for name in others if holder[name] not in defaults.get(name, ())]:
        raise Untranslatable(*refused) if at else Untranslatable(*refused, hint=_OR_IGNORE)


def optional(holder: Json, at: str, name: str, kind: type[T]) -> T | None:
    return None if holder.get(name) is None else required(holder, at, name, kind)


def required(holder: Json, at: str, name: str, kind: type[T]) -> T:
    value = holder.get(name)
    if not isinstance(value, kind):
        raise Refusal(f"{at + name!r} must be {_KINDS[kind]}")
    return value


def inner(holder: Json, at: str, name: str, read: Set[str]) -> tuple[Json, str]:
    """An object that must be there, and its path."""
    value, within = required(holder, at, name, dict), f"{at}{name}."
    only(value, within, read)
    return value, within


def each(holder: Json, at: str, name: str) -> Iterator[tuple[Json, str]]:
    """The objects of a list that may be missing, each with its path."""
    for index, entry in enumerate(optional(holder, at, name, list) or ()):
        if type(entry) is not dict:
            raise Refusal(f"'{at}{name}[{index}]' must be an object")
        yield entry, f"{at}{name}[{index}]."


def number(holder: Json, name: str) -> float | None:
    value = holder.get(name)
    if value is None or type(value) in (int, float):
        return value
    raise Refusal(f"{name!r} must be a number")


def chosen(holder: Json, at: str, name: str, choices: Mapping[str, T]) -> T:
    value = required(holder, at, name, str)
    if value not in choices:
        raise Untranslatable(at + name, hint=f"it is {quoted(value)}; use {' or '.join(map(repr, choices))}")
    return choices[value]


def present(**members: object) -> Json:
    return {name: value for name, value in members.items() if value is not None}
