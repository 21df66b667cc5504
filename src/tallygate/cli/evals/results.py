"""Listing, showing, comparing, pinning and deleting runs."""

from typing import Annotated

import typer

from tallygate.api import evals as evals_api
from tallygate.cli.evals.screen import print_comparison, print_run
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Limit, note, print_json, print_table
from tallygate.cli.runs import RunId, Tenant
from tallygate.core import jsonio

Dataset = Annotated[str | None, typer.Option(help="Only this dataset.")]
Variant = Annotated[str | None, typer.Option(help="Only this variant.")]

_COLUMNS = ("id", "created_at", "dataset", "variant", "cases", "failed", "untried", "cost")
_DETAIL_CHARACTERS = 160


def listing(
    dataset: Dataset = None,
    variant: Variant = None,
    limit: Limit = 50,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """List a tenant's evaluation runs, newest first."""
    found = reach(tenant).items(evals_api.list_eval_runs, limit, dataset=dataset, variant=variant)
    if as_json:
        return print_json({"items": found})
    rows = ([*(getattr(run, c) for c in _COLUMNS), "pinned" if run.pinned else ""] for run in found)
    return print_table((*_COLUMNS, "baseline"), rows, empty="No evaluation runs.")


def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run, and the cases that did not pass. With --json, every case in full."""
    run = reach(tenant).ask(evals_api.show_eval_run, run_id)
    if as_json:
        return print_json(run)
    print_run(run)
    typer.echo()
    rows = []
    for result in run.results:
        case, passed = result.pop("id"), result.pop("passed")
        if not passed:
            details = jsonio.encode(result).decode()[:_DETAIL_CHARACTERS] if result else ""
            rows.append((case, "untried" if passed is None else "failed", details))
    return print_table(("case", "result", "details"), rows, empty="No case failed.")


def compare(
    run_id: RunId,
    against: Annotated[str | None, typer.Argument(help="Another run. Default: its baseline.")] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed. It exits with 1 if there is a new failure, or the suite shrank."""
    changes = reach(tenant).ask(evals_api.compare_eval_run, run_id, against)
    (print_json if as_json else print_comparison)(changes)
    raise typer.Exit(int(bool(changes.new_failures) or changes.shrank))


def baseline(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Pin a run: the others of its dataset and variant are compared with it, not with the one before."""
    run = reach(tenant).ask(evals_api.pin_eval_run, run_id)
    if as_json:
        return print_json(run)
    return note(f"{run.id} is the baseline of {run.dataset}, for {run.variant}.")


def delete(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Delete a run, with the details of its cases."""
    reach(tenant).ask(evals_api.delete_eval_run, run_id)
    if as_json:
        return print_json({"deleted": run_id})
    return note(f"Deleted {run_id}.")
