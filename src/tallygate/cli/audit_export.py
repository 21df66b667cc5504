"""`tallygate audit export`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tallygate import audit
from tallygate.audit.tail import PAUSE_SECONDS, Tail
from tallygate.cli.output import AlwaysJson
from tallygate.cli.store import open_for
from tallygate.core import jsonio
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.store import Database
from tallygate.store.home import write_private

_Places = dict[str, Annotated[int, msgspec.Meta(ge=0)]]


def export(
    tenant: Annotated[
        str | None, typer.Argument(help=f"A tenant, or {SYSTEM} for what belongs to none.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every tenant's events.")] = False,
    after: Annotated[int, typer.Option(min=0, max=2**62, help="Only events after this `seq`.")] = 0,
    run: Annotated[str | None, typer.Option(help="Only the events of this run.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on with each new event.")] = False,
    cursor: Annotated[
        Path | None, typer.Option(help="A file that keeps the place, for the next export to go on from.")
    ] = None,
    _as_json: AlwaysJson = False,
) -> None:
    """Print events as JSON Lines. Only one tenant's whole export can be verified."""
    if everyone == (tenant is not None):
        raise Refusal("name a tenant, or use --all")
    if after and (everyone or cursor):
        raise Refusal(
            "--after cannot go with --all or --cursor", hint="a cursor file has each tenant's place"
        )
    database = open_for(tenant or SYSTEM).database
    if tenant is None or follow or cursor:
        _follow(database, tenant, after, run, cursor, forever=follow)
        return
    with database.connect() as connection:
        for _, line in audit.lines(connection, tenant, after=after, run=run):
            sys.stdout.buffer.write(f"{line}\n".encode())


def _follow(
    database: Database, tenant: str | None, after: int, run: str | None, cursor: Path | None, *, forever: bool
) -> None:
    kept = _read(cursor) if cursor else {}
    tail = Tail(tenant, kept if tenant is None else {tenant: kept.get(tenant, after)}, run)
    while True:
        with database.connect() as connection:
            lines = tail.read(connection)
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()
        # After the lines, so that a crash repeats events and never skips one.
        if cursor and lines:
            write_private(cursor, jsonio.encode(kept | tail.after))
        if not tail.has_more:
            if not forever:
                return
            time.sleep(PAUSE_SECONDS)


def _read(cursor: Path) -> dict[str, int]:
    if not cursor.parent.is_dir():
        raise Refusal(f"there is no folder {cursor.parent}")
    try:
        return msgspec.json.decode(cursor.read_bytes(), type=_Places) if cursor.exists() else {}
    except msgspec.DecodeError:
        raise Refusal(f"{cursor} is not a cursor file", hint='it is like {"acme": 120}') from None
