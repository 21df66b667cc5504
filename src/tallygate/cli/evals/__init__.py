"""`tallygate eval`."""

import typer

from tallygate.cli.evals import results, rounds, scanners, triage

group = typer.Typer()

group.command()(rounds.run)
group.command("import")(rounds.import_file)
group.command("list")(results.listing)
group.command()(results.show)
group.command()(results.compare)
group.command()(results.baseline)
group.command()(results.delete)
group.command("failures")(triage.listing)
group.command()(triage.triage)
group.command()(triage.trends)
group.command()(scanners.promptfoo)
group.command()(scanners.garak)
