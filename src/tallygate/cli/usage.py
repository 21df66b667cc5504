"""`tallygate usage`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal
from typing import Annotated

import typer

from tallygate.budget import reports
from tallygate.budget.sheets import Sheet
from tallygate.cli.mode import remote
from tallygate.cli.output import AsJson, Limit, print_fields, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.core import clock, csvio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

_CALL_COLUMNS = ("time", "route", "model", "user", "input_tokens", "output_tokens", "cost", "status")


def usage(
    tenant: Annotated[str, typer.Argument(help="Whose spend to show.")],
    by: Annotated[reports.Dimension | None, typer.Option(help="Break the spend down by this.")] = None,
    since: Annotated[
        str | None, typer.Option(help="With --by or --csv: like 24h. Default: this month.")
    ] = None,
    calls: Annotated[bool, typer.Option("--calls", help="List the latest calls.")] = False,
    limit: Limit = 50,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print every call, or the breakdown, as CSV.")
    ] = False,
    month: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m"], metavar="YYYY-MM", help="With --csv: the calls of this month, in UTC."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a tenant has spent this month and in the last hour, or where it went."""
    if (by and calls) or (since and not (by or as_csv)):
        raise Refusal("use either --by, with or without --since, or --calls")
    if as_csv and as_json:
        raise Refusal("use either --csv or --json")
    if month and (by or since or not as_csv):
        raise Refusal("--month goes with --csv, and not with --by or --since")
    start, end = clock.month_bounds((clock.from_datetime(month) if month else clock.now()) // clock.DAY)
    if since:
        start = clock.now() - clock.parse_duration(since)
    if by:
        shares = _shares(tenant, by, start)
        if as_csv:
            cells = ((share.name, share.calls, Decimal(share.cost)) for share in shares)
            sys.stdout.buffer.write(csvio.encode([(by, "calls", "cost"), *cells]))
        else:
            _print_rows([asdict(share) for share in shares], ("name", "calls", "cost"), as_json)
    elif as_csv:
        sys.stdout.buffer.writelines(_sheet(tenant, start, end))
    elif calls:
        _print_rows(_calls(tenant, limit), _CALL_COLUMNS, as_json)
    else:
        (print_json if as_json else print_fields)(asdict(_summary(tenant)))


def _summary(tenant: str) -> reports.Summary:
    if api := remote(tenant):
        return api.get(reports.Summary, "/usage")
    installation = open_for(tenant)
    with installation.database.connect() as connection:
        return reports.summary(connection, tenant, installation.deployment(connection).currency)


def _shares(tenant: str, by: reports.Dimension, start: int) -> list[reports.Share]:
    if api := remote(tenant):
        return api.items(reports.Share, "/usage/breakdown", by=by, since=clock.iso(start))
    with open_for(tenant).database.connect() as connection:
        return reports.shares(connection, tenant, by, start)


def _calls(tenant: str, limit: int) -> list[Json]:
    if api := remote(tenant):
        return api.items(Json, "/usage/calls", limit)
    with open_for(tenant).database.connect() as connection:
        return reports.calls(connection, tenant, limit=limit)


def _sheet(tenant: str, start: int, end: int) -> Iterator[bytes]:
    if api := remote(tenant):
        yield from api.stream("GET", "/usage/calls.csv", since=clock.iso(start), until=clock.iso(end))
        return
    sheet = Sheet(tenant, start, end)
    with open_for(tenant).database.connect() as connection:
        while piece := sheet.read(connection):
            yield piece


def _print_rows(rows: list[dict[str, object]], columns: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        print_json({"items": rows})
    else:
        print_table(columns, ([row[name] for name in columns] for row in rows), empty="No calls.")
