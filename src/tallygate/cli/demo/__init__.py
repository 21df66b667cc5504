"""`tallygate demo`."""

import asyncio
import logging
from typing import Annotated

import typer

from tallygate.assurance.tour import touring
from tallygate.cli.demo.screen import Screen
from tallygate.cli.output import AsJson, print_json
from tallygate.cli.staging import INTERRUPTED, ModelRoute, RouteFile, real_model, until_stopped


def demo(
    once: Annotated[bool, typer.Option("--once", help="Exit at the end of the tour.")] = False,
    route: ModelRoute = None,
    file: RouteFile = None,
    as_json: AsJson = False,
) -> None:
    """Watch a support agent make honest refunds, and nine attacks on it being stopped.

    It needs no key and no network, and works in a throw-away folder. It exits with 1 if a verdict is wrong.
    """
    real, screen, status = real_model(route, file), Screen(quiet=as_json), INTERRUPTED

    async def show() -> None:
        nonlocal status
        screen.opening(route or "", scripted=real is None)
        async with touring(real) as tour:
            report = await tour.take(screen.verdict)
            status = int(not report.ok)
            screen.closing(report)
            invitation = None
            if not once:
                await tour.leave_work(report)
                invitation = tour.invite(report)
            if as_json:
                print_json({**vars(report), "next": invitation})
            if invitation:
                screen.invitation(invitation)
                await asyncio.Event().wait()

    # The scripted attacks raise alerts by design, and `tallygate alerts` lists them.
    logging.basicConfig(level=logging.WARNING if real else logging.ERROR, format="%(message)s")
    until_stopped(show())
    raise typer.Exit(status)
