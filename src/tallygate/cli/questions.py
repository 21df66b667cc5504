"""Asks before a change."""

from typing import Annotated

import typer

from tallygate.core.errors import Refusal

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def confirm(question: str, *, yes: bool) -> None:
    """No answer, as in a script, is a no."""
    try:
        if yes or typer.confirm(question, err=True):
            return
    except typer.Abort:
        typer.echo(err=True)
    raise Refusal("nothing was changed", code="not_confirmed", hint="answer y, or pass --yes")
