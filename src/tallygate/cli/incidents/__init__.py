"""`tallygate incident`, with its commands in the order of a response."""

import typer

from tallygate.cli.incidents import opening, recovering, responding

group = typer.Typer()
for part in (opening, responding, recovering):
    group.add_typer(part.group)
