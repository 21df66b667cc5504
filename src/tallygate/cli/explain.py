"""`tallygate audit explain`."""

from typing import Annotated

import typer

from tallygate import audit
from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.core.jsonio import Json
from tallygate.identity import tenants

#: `--json` has each argument in full.
_MAX_ARGUMENT = 60
_TABLES = {
    "model_calls": ("event", "route", "model", "outcome", "policy", "tools"),
    "tool_calls": (
        *("event", "tool", "arguments", "outcome", "reasons", "decision"),
        *("policy", "approval", "tool_version", "final_state"),
    ),
    "approvals": ("event", "approval", "action", "tool", "actor"),
    "data_seen": ("event", "source", "data_class"),
    "data_sent": ("event", "to", "targets"),
}


def explain(
    run_id: Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")],
    tenant: Annotated[str | None, typer.Option(help="Default: the one that has this run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say who had which agent do what, what it saw, what allowed each call, and where data went."""
    from tallygate.policy.past import Past
    from tallygate.runs.account import Account, account
    from tallygate.store import Payloads

    if api := remote(tenant):
        owner, told = tenant, api.get(Account, route("audit", "runs", run_id))
    else:
        installation = Installation() if tenant is None else open_for(tenant)
        payloads = Payloads(installation.database, installation.vault)
        owner = tenant or _owner(installation, run_id)
        with installation.database.connect() as connection:
            told = account(Past(connection, payloads, owner), run_id, in_clear=True)
    if as_json:
        return print_json(told)
    names = ("run", "user", "agent", "task", "actors", "parent", "children")
    print_fields({"tenant": owner} | {name: _cell(getattr(told, name)) or None for name in names})
    for name, columns in _TABLES.items():
        if rows := getattr(told, name):
            typer.echo(f"\n{name.replace('_', ' ').capitalize()}")
            print_table(columns, ([_column(row, column) for column in columns] for row in rows), empty="")
    if told.truncated:
        note(f"There is more: see `tallygate audit export {owner or 'TENANT'} --run {told.run}`.")
    return None


def _owner(installation: Installation, run_id: str) -> str:
    from tallygate.runs import records

    with installation.database.connect() as connection:
        for tenant in tenants.every(connection) if run_id.isprintable() else ():
            recorded = audit.export(connection, tenant.name, run=run_id, limit=1)
            if recorded or records.find(connection, tenant.name, run_id):
                return tenant.name
    raise records.missing()


def _column(row: Json, column: str) -> str:
    from tallygate.approvals.package import as_text, shortened

    value = row.get(column)
    if column == "arguments" and isinstance(value, dict):
        return " ".join(shortened(f"{name}={as_text(given)}", _MAX_ARGUMENT) for name, given in value.items())
    return _cell(value)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(dict.fromkeys(map(_cell, value)))
    if isinstance(value, dict):
        return f"{value['type']} {value['id']}" if "id" in value and "type" in value else str(value)
    return "" if value is None else str(value)
