"""Counts what a run uses. Delegated runs share the count of the run that began the task."""

from typing import Literal, get_args

import msgspec

from tallygate import audit
from tallygate.alerts import about_caller, raise_alert
from tallygate.config.runs import RunLimits
from tallygate.core import clock
from tallygate.core.callers import GATEWAY, Caller
from tallygate.core.errors import Forbidden
from tallygate.core.money import to_nano
from tallygate.runs.tables import meters
from tallygate.store import Transaction
from tallygate.store.documents import Documents

Mode = Literal["normal", "human", "rules_only", "read_only", "stop"]

NORMAL: Mode = "normal"
#: From the mildest to the strictest. A run never goes back.
_MODES = get_args(Mode)


class Meter(msgspec.Struct, omit_defaults=True):
    began: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    tokens: int = 0
    cost: int = 0
    last_call: str = ""
    repeats: int = 0
    mode: Mode = NORMAL


class Meters(Documents[Meter]):
    table = meters
    shape = Meter


def count_tool_call(tx: Transaction, caller: Caller, signature: str) -> None:
    if meter := _meter(tx, caller):
        meter.tool_calls += 1
        meter.repeats = meter.repeats + 1 if meter.last_call == signature else 1
        meter.last_call = signature


def mode_for_tool_call(tx: Transaction, caller: Caller, limits: RunLimits, signature: str) -> Mode:
    """The mode in which one more call would be made."""
    meter = _meter(tx, caller)
    if meter is None:
        return NORMAL
    repeats = meter.repeats if meter.last_call == signature else 0
    own = {"tool_calls": (meter.tool_calls, limits.tool_calls), "repeats": (repeats, limits.repeats)}
    if reached := _reached(own | _shared(tx, meter, limits)):
        restrict(tx, caller, limits.on_limit, reached)
    return meter.mode


def count_model_call(tx: Transaction, caller: Caller, limits: RunLimits) -> Forbidden | None:
    meter = _meter(tx, caller)
    if meter is None:
        return None
    used_up = _reached({"model_calls": (meter.model_calls, limits.model_calls), **_spend(meter, limits)})
    if reached := used_up or _reached(_shared(tx, meter, limits)):
        restrict(tx, caller, limits.on_limit, reached)
    if used_up or meter.mode == "stop":
        return over_limit(reached)
    meter.model_calls += 1
    return None


def count_usage(tx: Transaction, caller: Caller, tokens: int, cost: int) -> None:
    if meter := _meter(tx, caller):
        meter.tokens += tokens
        meter.cost += cost


def restrict(tx: Transaction, caller: Caller, mode: Mode, reason: str) -> None:
    meter = _meter(tx, caller)
    if meter and _MODES.index(mode) > _MODES.index(meter.mode):
        meter.mode = mode
        audit.record(tx, GATEWAY, "run.restrict", mode, run=caller.run, reasons=[reason])
        raise_alert(
            tx,
            "run.restricted",
            f"run {caller.run} is now in mode {mode}, because of {reason}",
            about=about_caller(caller),
        )


def over_limit(setting: str | None = None) -> Forbidden:
    hint = f"the setting is run_limits{f'.{setting}' if setting else ''}"
    return Forbidden("this run has reached its limit", code="run_limit", hint=hint)


def _meter(tx: Transaction, caller: Caller) -> Meter | None:
    if caller.run is None:
        return None
    meter = tx.part(Meters)[caller.root or caller.run]
    meter.began = meter.began or tx.now
    return meter


_Counts = dict[str, tuple[int, int | None]]


def _spend(meter: Meter, limits: RunLimits) -> _Counts:
    cost = None if limits.cost is None else to_nano(limits.cost)
    return {"tokens": (meter.tokens, limits.tokens), "cost": (meter.cost, cost)}


def _shared(tx: Transaction, meter: Meter, limits: RunLimits) -> _Counts:
    return {
        "steps": (meter.model_calls + meter.tool_calls, limits.steps),
        "deadline": ((tx.now - meter.began) // clock.SECOND, limits.deadline),
        **_spend(meter, limits),
    }


def _reached(counts: _Counts) -> str | None:
    return next((name for name, (used, limit) in counts.items() if limit is not None and used >= limit), None)
