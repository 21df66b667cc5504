"""Options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import wraps
from typing import Any

from tallygate.config.fields import Amount, Section
from tallygate.config.loader import checked


class _Cap(Section):
    budget: Amount


def budget_of(option: str) -> Decimal:
    return checked(_Cap, {"budget": option}).budget


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the fields of the command's one dataclass parameter in that parameter's place."""
    own = list(inspect.signature(command).parameters.values())
    [block] = (one for one in own if is_dataclass(one.annotation))
    place, shared = own.index(block), inspect.signature(block.annotation).parameters.values()
    parameters = [*own[:place], *shared, *own[place + 1 :]]

    @wraps(command)
    def run(**given: Any) -> None:
        values = {field.name: given.pop(field.name) for field in fields(block.annotation)}
        command(**given, **{block.name: block.annotation(**values)})

    vars(run)["__signature__"] = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
