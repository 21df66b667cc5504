"""`tallygate database prune`."""

from dataclasses import astuple
from typing import Annotated

import typer

from tallygate.app import retention
from tallygate.cli.audit import installed, kept_checkpoints, verify_store
from tallygate.cli.output import AsJson, note, print_json, print_table, visible
from tallygate.core import clock
from tallygate.core.errors import Forbidden, Refusal
from tallygate.store import roles

#: Alerts and the totals of spend must have read a row before it goes.
MIN_AGE = "1d"


def prune(
    older_than: Annotated[str, typer.Option(help="Such as 90d.", show_default=False)],
    tenant: Annotated[str | None, typer.Option(help="Default: all.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would go.")] = False,
    exported: Annotated[bool, typer.Option(help="First verify against the exported checkpoints.")] = True,
    as_json: AsJson = False,
) -> None:
    """Delete old audit events and usage rows, and leave a signed anchor. A broken chain is left whole."""
    if (age := clock.parse_duration(older_than)) < clock.parse_duration(MIN_AGE):
        raise Refusal(f"--older-than must be {MIN_AGE} or more")
    installation = installed()
    database, before = installation.database, clock.now() - age
    with database.connect() as connection:
        if database.is_shared and not (dry_run or roles.may(connection, "audit_events", "DELETE")):
            raise Forbidden(
                "this database role cannot delete audit events", hint="use the retention role's URL"
            )
    kept = kept_checkpoints([], installation if exported else None, None, tenant)
    verdicts = verify_store(installation, tenant, kept.anchors)
    bad = [verdict for verdict in verdicts if not verdict.ok]
    pruned = [
        retention.due(database, verdict.tenant, verdict.events, before)
        if dry_run
        else retention.prune(installation, verdict.tenant, verdict.events, before)
        for verdict in verdicts
        if verdict.ok and verdict.tenant
    ]
    if as_json:
        print_json(
            {"ok": not bad, "before": clock.iso(before), "dry_run": dry_run, "pruned": pruned, "broken": bad}
        )
    else:
        print_table(("tenant", "events", "usage"), map(astuple, pruned), empty="Nothing was pruned.")
    for verdict in bad:
        note(
            visible(f"error: {verdict.tenant} was left whole: record {verdict.first_bad}: {verdict.problem}")
        )
    raise typer.Exit(int(bool(bad)))
