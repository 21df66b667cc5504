"""Listing, showing, comparing, pinning and deleting runs."""

from typing import Annotated

import msgspec
import typer

from tallygate.cli.evals.screen import print_comparison, print_run
from tallygate.cli.evals.shelf import Dataset, Shelf, Variant
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, note, print_json, print_table
from tallygate.cli.runs import RunId, Tenant
from tallygate.core import jsonio
from tallygate.core.callers import COMMAND_LINE
from tallygate.evals import comparison, runs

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
    if api := remote(tenant):
        found = api.items(runs.Run, "/evals/runs", limit, dataset=dataset, variant=variant)
    else:
        shelf = Shelf(tenant)
        with shelf.database.connect() as connection:
            found = runs.page(connection, shelf.tenant, dataset=dataset, variant=variant, limit=limit)
    if as_json:
        return print_json({"items": found})
    rows = ([*(getattr(run, c) for c in _COLUMNS), "pinned" if run.pinned else ""] for run in found)
    return print_table((*_COLUMNS, "baseline"), rows, empty="No evaluation runs.")


def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run, and the cases that did not pass. With --json, every case in full."""
    if api := remote(tenant):
        whole = api.get(jsonio.Json, route("evals", "runs", run_id))
        run, results = msgspec.convert(whole, runs.Run), whole["results"]
    else:
        shelf = Shelf(tenant)
        with shelf.database.connect() as connection:
            run = runs.get(connection, shelf.tenant, run_id)
            results = runs.results(connection, shelf.payloads, shelf.tenant, run)
    if as_json:
        return print_json(vars(run) | {"results": results})
    print_run(run)
    typer.echo()
    rows = []
    for result in results:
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
    if api := remote(tenant):
        changes = api.get(
            comparison.Comparison, route("evals", "runs", run_id, "comparison"), against=against
        )
    else:
        shelf = Shelf(tenant)
        with shelf.database.connect() as connection:
            changes = comparison.compare(connection, shelf.tenant, run_id, against)
    (print_json if as_json else print_comparison)(changes)
    raise typer.Exit(int(bool(changes.new_failures) or changes.shrank))


def baseline(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Pin a run: the others of its dataset and variant are compared with it, not with the one before."""
    if api := remote(tenant):
        run = api.post(runs.Run, route("evals", "runs", run_id, "baseline"))
    else:
        shelf = Shelf(tenant)
        with shelf.database.transaction(shelf.tenant) as tx:
            run = runs.pin(tx, COMMAND_LINE, run_id)
    if as_json:
        return print_json(run)
    return note(f"{run.id} is the baseline of {run.dataset}, for {run.variant}.")


def delete(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Delete a run, with the details of its cases."""
    if api := remote(tenant):
        api.delete(route("evals", "runs", run_id))
    else:
        shelf = Shelf(tenant)
        with shelf.database.transaction(shelf.tenant) as tx:
            runs.remove(tx, COMMAND_LINE, run_id)
    if as_json:
        return print_json({"deleted": run_id})
    return note(f"Deleted {run_id}.")
