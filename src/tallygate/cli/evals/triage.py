"""Listing and triaging failures, and how fast they get fixed."""

from typing import Annotated

import typer

from tallygate.api import evals as evals_api
from tallygate.cli.evals.results import Dataset, Variant
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, Limit, note, print_fields, print_json, print_table
from tallygate.cli.runs import Tenant
from tallygate.config.loader import checked
from tallygate.evals.failures import Ruling, Triage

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
    found = reach(tenant).items(
        evals_api.list_eval_failures, limit, dataset=dataset, variant=variant, fixed=fixed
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
    failure = reach(tenant).ask(evals_api.triage_eval_failure, failure_id, ruling)
    if as_json:
        return print_json(failure)
    return note(f"{failure.case} is {failure.triage}.")


def trends(
    dataset: Dataset = None, variant: Variant = None, tenant: Tenant = None, as_json: AsJson = False
) -> None:
    """Show the open failures, the time to fix one, and the cost of a round."""
    found = reach(tenant).ask(evals_api.show_eval_trends, dataset, variant)
    if as_json:
        return print_json(found)
    still_open = ", ".join(f"{count} {triage}" for triage, count in found.open.items())
    return print_fields({name.replace("_", " "): v for name, v in vars(found).items()} | {"open": still_open})
