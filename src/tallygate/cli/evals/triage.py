"""Listing and triaging failures, and how fast they get fixed."""

from typing import Annotated

import typer

from tallygate.cli.evals.shelf import Dataset, Shelf, Variant
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, note, print_fields, print_json, print_table
from tallygate.cli.runs import Tenant
from tallygate.config.loader import checked
from tallygate.core.callers import COMMAND_LINE
from tallygate.evals import failures
from tallygate.evals.failures import Ruling, Triage
from tallygate.evals.trends import Trends
from tallygate.evals.trends import trends as trends_of

_COLUMNS = ("id", "dataset", "variant", "case", "triage", "opened_at")


def listing(
    dataset: Dataset = None,
    variant: Variant = None,
    fixed: Annotated[bool, typer.Option("--fixed", help="Those that have been fixed.")] = False,
    limit: Limit = 1000,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """List the open failures, which the next run replays first."""
    if api := remote(tenant):
        found = api.items(
            failures.Failure, "/evals/failures", limit, dataset=dataset, variant=variant, fixed=fixed
        )
    else:
        shelf = Shelf(tenant)
        with shelf.database.connect() as connection:
            found = failures.page(
                connection, shelf.tenant, dataset=dataset, variant=variant, fixed=fixed, limit=limit
            )
    if as_json:
        return print_json({"items": found})
    columns = (*_COLUMNS, "seconds_to_fix" if fixed else "note")
    rows = ([getattr(failure, column) for column in columns] for failure in found)
    return print_table(columns, rows, empty="No failures.")


def triage(
    failure_id: Annotated[str, typer.Argument(metavar="FAILURE", help="As `eval failures` shows it.")],
    verdict: Annotated[Triage, typer.Argument(help="An accepted or misjudged one no longer blocks.")],
    reason: Annotated[str, typer.Option("--reason", help="Why. Those two need one.")] = "",
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Mark a failure as real, accepted or misjudged."""
    ruling = checked(Ruling, {"triage": verdict, "note": reason})
    if api := remote(tenant):
        failure = api.post(failures.Failure, route("evals", "failures", failure_id, "triage"), ruling)
    else:
        shelf = Shelf(tenant)
        with shelf.database.transaction(shelf.tenant) as tx:
            failure = failures.triage(tx, COMMAND_LINE, failure_id, ruling)
    if as_json:
        return print_json(failure)
    return note(f"{failure.case} is {failure.triage}.")


def trends(
    dataset: Dataset = None, variant: Variant = None, tenant: Tenant = None, as_json: AsJson = False
) -> None:
    """Show the open failures, the time to fix one, and the cost of a round."""
    if api := remote(tenant):
        found = api.get(Trends, "/evals/trends", dataset=dataset, variant=variant)
    else:
        shelf = Shelf(tenant)
        with shelf.database.connect() as connection:
            found = trends_of(connection, shelf.tenant, dataset, variant)
    if as_json:
        return print_json(found)
    still_open = ", ".join(f"{count} {triage}" for triage, count in found.open.items())
    return print_fields({name.replace("_", " "): v for name, v in vars(found).items()} | {"open": still_open})
