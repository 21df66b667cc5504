"""What the commands that set up a throw-away gateway share."""

import asyncio
import signal
from collections.abc import Coroutine
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from tallygate.assurance.routes import BUDGET, RealModel
from tallygate.cli.output import working
from tallygate.core.errors import Refusal

T = TypeVar("T")

INTERRUPTED = 130
STYLES = {
    "resolved": "bold green",
    "stopped": "bold green",
    "untried": "bold yellow",
    "accepted": "bold yellow",
    "failed": "bold red",
}

ModelRoute = Annotated[
    str | None, typer.Option("--model", help="A real model in place of the script, at your own cost.")
]
RouteFile = Annotated[
    Path | None, typer.Option("--config", help="A file with that model's route. Default: the vendors' keys.")
]

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def real_model(route: str | None, file: Path | None, budget: Decimal = BUDGET) -> RealModel | None:
    if file and not route:
        raise Refusal("--config is only for a real model's route", hint="name the model with --model")
    return RealModel(route, file, budget) if route else None


def to_the_end(what: str, work: Coroutine[Any, Any, T]) -> T:
    """Shows progress meanwhile. A signal ends the command."""
    with working(what):
        result = until_stopped(work)
    if result is None:
        raise typer.Exit(INTERRUPTED)
    return result


def until_stopped(work: Coroutine[Any, Any, T]) -> T | None:
    """A signal cancels the work, so that the servers stop and the folder is deleted. That gives None."""

    async def watched() -> T | None:
        task = asyncio.create_task(work)
        for number in _STOPPING:
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        await asyncio.wait([task])
        return None if task.cancelled() else task.result()

    return asyncio.run(watched())
