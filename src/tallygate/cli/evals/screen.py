"""Runs and comparisons, as people read them."""

import typer

from tallygate.cli.output import print_fields, print_table
from tallygate.core import jsonio
from tallygate.evals import Comparison, Recorded
from tallygate.evals.runs import Run

_IDS_SHOWN = 10


def print_run(run: Run) -> None:
    print_fields(
        {
            "id": run.id,
            "dataset": f"{run.dataset} at {run.digest}" if run.digest else run.dataset,
            "variant": run.variant,
            "cases": f"{run.cases}, of which {run.failed} failed and {run.untried} are untried",
            "cost": run.cost,
            "summary": jsonio.encode(run.summary).decode() if run.summary else None,
        }
    )


def print_comparison(changes: Comparison) -> None:
    print_fields(
        {
            "baseline": changes.baseline + (", at another digest" if changes.dataset_changed else ""),
            "new failures": _some(changes.new_failures),
            "still failing": _some(changes.still_failing),
            "fixed": _some(changes.fixed),
            "added": _some(changes.added),
            "THE SUITE SHRANK" if changes.shrank else "dropped": _some(changes.dropped),
        }
    )
    typer.echo()
    rows = ((move.metric, move.before, move.after) for move in changes.moved)
    print_table(("metric", "before", "after"), rows, empty="No metric moved.")


def print_recorded(recorded: Recorded) -> None:
    """What storing a run added to the run itself."""
    print_fields({"stored as": recorded.id, "blocking": _some(recorded.blocking)})
    if recorded.comparison:
        print_comparison(recorded.comparison)


def _some(cases: list[str]) -> str:
    more = f", and {len(cases) - _IDS_SHOWN} more" if len(cases) > _IDS_SHOWN else ""
    return ", ".join(cases[:_IDS_SHOWN]) + more or "none"
