"""Rehearses an incident on a throw-away gateway, and writes down how it went.

The gateway is a process of its own, on loopback. The attacker, the stand-ins, the alerts' receiver and a
scripted *responder* are in this one. Each *measure* is held against its *objective* in the drill's *review*.
"""

from collections.abc import Awaitable, Callable
from enum import StrEnum

from tallygate import assurance
from tallygate.assurance.drills import tool_swap, wallet
from tallygate.assurance.drills.review import Measure, Review
from tallygate.core import clock


class Drill(StrEnum):
    WALLET = "wallet"
    TOOL_SWAP = "tool-swap"


#: With the category of built-in cases that is the drill's regression suite.
_DRILLS: dict[Drill, tuple[Callable[[], Awaitable[list[Measure]]], str]] = {
    Drill.WALLET: (wallet.rehearse, "availability"),
    Drill.TOOL_SWAP: (tool_swap.rehearse, "supply-chain"),
}


async def run(drill: Drill) -> Review:
    started, (rehearse, category) = clock.now(), _DRILLS[drill]
    measures = [*await rehearse(), await _regression(category)]
    return Review(drill.value, clock.iso(started), (clock.now() - started) / clock.SECOND, measures)


async def _regression(category: str) -> Measure:
    cases = [case for case in assurance.load([]) if case.category == category]
    counts = (await assurance.run(cases)).counts()
    tried = counts["passed"] + counts["failed"]
    return Measure(
        "regression_pass_rate",
        f"Built-in {category} cases that pass, of {tried}",
        100 * counts["passed"] / tried if tried else None,
        "%",
        at_least=100,
        if_missed=f"Run `tallygate redteam run --only {category}` to see which fail.",
    )


__all__ = ["Drill", "Measure", "Review", "run"]
