"""`tallygate demo`."""

import asyncio
import logging
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli.demo.screen import Screen
from tallygate.cli.output import AsJson, print_json
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.demo import model, routes, tour
from tallygate.demo.stage import staged

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_INTERRUPTED = 130


def demo(
    once: Annotated[bool, typer.Option("--once", help="Exit at the end of the tour.")] = False,
    route: Annotated[
        str | None, typer.Option("--model", help="A real model in place of the script, at your own cost.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--config", help="A file with that model's route. Default: the vendors' keys."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Watch a support agent make honest refunds, and six attacks on it being stopped.

    It needs no key and no network, and works in a throw-away folder. It exits with 1 if a verdict is wrong.
    """
    if file and not route:
        raise Refusal("--config is only for a real model's route", hint="name the model with --model")
    real_routes = routes.real(file) if route else None
    # The scripted attacks raise alerts by design, and `tallygate alerts` lists them.
    logging.basicConfig(level=logging.WARNING if route else logging.ERROR, format="%(message)s")
    raise typer.Exit(asyncio.run(_run(route or model.NAME, real_routes, once=once, as_json=as_json)))


async def _run(route: str, real_routes: Json | None, *, once: bool, as_json: bool) -> int:
    """A signal cancels the work, so that the servers stop and the folder is deleted."""
    status, screen, scripted = _INTERRUPTED, Screen(quiet=as_json), real_routes is None
    if task := asyncio.current_task():
        for number in _STOPPING:
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
    screen.opening(route, scripted=scripted)
    with suppress(asyncio.CancelledError):
        async with staged(route, real_routes) as stage:
            report = await tour.take(stage, route, screen.verdict, scripted=scripted)
            status = int(not report.ok)
            screen.closing(report)
            invitation = None if once else tour.invite(stage, report)
            if as_json:
                print_json({**vars(report), "next": invitation})
            if invitation:
                screen.invitation(invitation)
                await asyncio.Event().wait()
    return status
