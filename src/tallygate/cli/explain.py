"""`tallygate audit explain`."""

from typing import Annotated

import typer
from sqlalchemy import Connection

from tallygate import audit
from tallygate.api.explain import explain_run
from tallygate.approvals.package import as_text, shortened
from tallygate.cli.gateway import reach, reach_owner
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.runs import records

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
    gateway = reach_owner(lambda connection: _owner(connection, run_id)) if tenant is None else reach(tenant)
    owner, told = gateway.tenant, gateway.ask(explain_run, run_id)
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


def _owner(connection: Connection, run_id: str) -> str:
    for tenant in tenants.every(connection) if run_id.isprintable() else ():
        recorded = audit.export(connection, tenant.name, run=run_id, limit=1)
        if recorded or records.find(connection, tenant.name, run_id):
            return tenant.name
    raise records.missing()


def _column(row: Json, column: str) -> str:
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
