"""`tallygate audit export`."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tallygate import audit
from tallygate.audit.tail import PAUSE_SECONDS, Tail
from tallygate.cli.mode import remote
from tallygate.cli.output import AlwaysJson
from tallygate.cli.store import open_for
from tallygate.core import jsonio
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.store.home import write_private

if TYPE_CHECKING:
    from tallygate.cli.api import Api

_Places = dict[str, Annotated[int, msgspec.Meta(ge=0)]]
_PAGE = 10_000


@dataclass(frozen=True)
class _Event:
    tenant: str
    seq: int
    run: str | None = None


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
    if tenant is not None and not (follow or cursor):
        sys.stdout.buffer.writelines(_whole(tenant, after, run))
        return
    kept = _read(cursor) if cursor else {}
    tail = Tail(tenant, kept if tenant is None else {tenant: kept.get(tenant, after)}, run)
    api = remote(tenant or SYSTEM)
    for lines in _streamed(api, tenant, tail.after, run, follow) if api else _stored(tail, tenant, follow):
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()
        # After the lines, so that a crash repeats events and never skips one.
        if cursor and lines:
            write_private(cursor, jsonio.encode(kept | tail.after))


def _whole(tenant: str, after: int, run: str | None) -> Iterator[bytes]:
    if api := remote(tenant):
        while True:
            page = b"".join(api.stream("GET", "/audit/export", after=after, run=run, limit=_PAGE))
            yield page
            if len(lines := page.splitlines()) < _PAGE:
                return
            after = api.read(_Event, lines[-1]).seq
    with open_for(tenant).database.connect() as connection:
        for _, line in audit.lines(connection, tenant, after=after, run=run):
            yield f"{line}\n".encode()


def _stored(tail: Tail, tenant: str | None, forever: bool) -> Iterator[bytes]:
    database = open_for(tenant or SYSTEM).database
    while True:
        with database.connect() as connection:
            lines = tail.read(connection)
        yield lines
        if not tail.has_more:
            if not forever:
                return
            time.sleep(PAUSE_SECONDS)


def _streamed(
    api: "Api", tenant: str | None, places: dict[str, int], run: str | None, forever: bool
) -> Iterator[bytes]:
    """Whole lines only. `places` is kept up with them, as a `Tail` keeps its own."""
    seconds = None if forever else 0
    while True:
        if tenant is None:
            chunks = api.stream("POST", "/audit/stream/all", {"after": places}, seconds=seconds)
        else:
            chunks = api.stream("GET", "/audit/stream", after=places[tenant], seconds=seconds)
        rest = b""
        for chunk in chunks:
            *lines, rest = (rest + chunk).split(b"\n")
            events = [(api.read(_Event, line), line) for line in lines]
            places.update((event.tenant, event.seq) for event, _ in events)
            yield b"".join(line + b"\n" for event, line in events if run in (None, event.run))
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
