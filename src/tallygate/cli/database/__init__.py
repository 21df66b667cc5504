"""`tallygate database`. Each command works on `TALLYGATE_DATABASE_URL`, or else on the home's SQLite file."""

import typer

from tallygate.cli.database import copies, pruning, schema

group = typer.Typer()
for command in (
    schema.migrate,
    schema.setup_roles,
    copies.backup,
    copies.restore,
    copies.move,
    pruning.prune,
):
    group.command()(command)
