"""`tallygate skill`. Canaries and rollbacks are `tallygate registry`'s."""

import typer

from tallygate.cli.skills import copies, reviewing, running, scanning

group = typer.Typer()
group.command()(scanning.scan)
group.command()(reviewing.add)
group.command("list")(reviewing.list_skills)
group.command()(reviewing.show)
group.command()(reviewing.approve)
group.command()(copies.export)
group.command()(copies.verify)
group.command()(running.run)
group.command()(reviewing.delete)
