"""`tallygate server`."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

import typer

from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.app.servers import read_all
from tallygate.cli.output import AsJson, note, print_json, print_table, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.reviews import print_review, print_state
from tallygate.cli.store import changing
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import NotFound, Refusal, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.registry import records, reports, review
from tallygate.registry.records import Record

group = typer.Typer()

Which = Annotated[str, typer.Argument(metavar="TENANT/SERVER", help="TENANT alone means all of its servers.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", help="Only this tool. Can be repeated.")]


@group.command("list")
def list_servers(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List servers, and how much of each is on offer. No server is contacted."""
    installation = _open()
    with installation.database.connect() as connection:
        chosen = [tenants.get(connection, tenant)] if tenant else tenants.every(connection)
        found = [records.every(connection, installation.vault, one.name) for one in chosen]
    summaries = [reports.summary(record) for some in found for record in some.values()]
    if as_json:
        return print_json({"items": summaries})
    return print_table(
        ("server", "transport", "from", "state", "tools", "withheld"),
        [
            (
                f"{s.tenant}/{s.name}",
                s.transport,
                "config" if s.in_config else "api",
                s.state,
                len(s.tools),
                len(s.withheld),
            )
            for s in summaries
        ],
        empty="There are no servers. Add some with `tallygate import FILE --tenant TENANT`.",
    )


@group.command("review")
def review_server(
    which: Which,
    everything: Annotated[bool, typer.Option("--all", help="Show unchanged definitions too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read a server's definitions, and show how they differ from what is pinned."""
    installation = _open()
    results = []
    failures = {}
    for record, content in _read(installation, _select(installation, which)):
        if isinstance(content, Refusal):
            failures[record.server.name] = content
            continue
        report = reports.review(record, content)
        with installation.database.transaction(record.server.tenant) as tx:
            review.show(tx, COMMAND_LINE, record, content)
        results.append(report)
        if not as_json:
            print_review(report, everything=everything)
    _finish(which, results, failures, as_json)
    note(f"To pin what was shown: tallygate server approve {visible(which)} --yes")


@group.command()
def approve(
    which: Which,
    tools: Tools = None,
    digest: Annotated[str | None, typer.Option(help="Approve only if the review has this digest.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pin what was shown, so that agents can use it.

    With --yes that is your last review, if there is one. Otherwise the server is shown now.
    """
    if (tools or digest) and "/" not in which:
        raise Refusal("--tool and --digest need one server", hint="name it as TENANT/SERVER")
    installation = _open()
    results = []
    failures = {}
    for record, current in _read(installation, _select(installation, which)):
        try:
            results.append(_approve(installation, record, current, tools, digest, yes=yes, as_json=as_json))
        except Refusal as refusal:
            failures[record.server.name] = refusal
    _finish(which, results, failures, as_json)


@group.command()
def withdraw(which: Which, tools: Tools = None, as_json: AsJson = False) -> None:
    """Unpin a server or some of its tools. Agents lose them at once."""
    installation = _open()
    chosen = _select(installation, which)
    with changing(installation, chosen[0].server.tenant) as tx:
        after = [review.withdraw(tx, installation.vault, COMMAND_LINE, r.server.name, tools) for r in chosen]
    summaries = [reports.summary(record) for record in after]
    if not as_json:
        for summary in summaries:
            print_state(summary)
    _finish(which, summaries, {}, as_json)


def _approve(
    installation: Installation,
    record: Record,
    current: Json | Refusal,
    tools: list[str] | None,
    digest: str | None,
    *,
    yes: bool,
    as_json: bool,
) -> Json:
    with installation.database.connect() as connection:
        earlier = review.last_shown(connection, COMMAND_LINE, record) if yes else None
    content = earlier or current
    if isinstance(content, Refusal):
        raise content
    if digest:
        review.check_digest(content, digest)
    report = reports.review(record, content)
    name = f"{report.tenant}/{report.name}"
    if not earlier and not (yes and as_json):
        print_review(report, to_stderr=as_json)
    confirm(f"Pin {visible(', '.join(tools)) if tools else 'all'} of {name}?", yes=yes)
    with changing(installation, report.tenant) as tx:
        after = review.approve(tx, installation.vault, COMMAND_LINE, report.name, content, tools)
    if isinstance(current, Refusal):
        note(f"{name} was pinned as it was reviewed, but could not be read just now: {visible(str(current))}")
    elif current != content:
        note(f"{name} has changed since its review. What changed was not pinned: review it again.")
    summary = reports.summary(after)
    if not as_json:
        print_state(summary)
    return {**vars(summary), "review": report}


def _open() -> Installation:
    installation = Installation()
    catch_up(installation, with_servers=True)
    return installation


def _select(installation: Installation, which: str) -> list[Record]:
    tenant, one, name = which.partition("/")
    with installation.database.connect() as connection:
        tenants.get(connection, tenant)
        found = records.every(connection, installation.vault, tenant)
    if one and name not in found:
        hint = did_you_mean(name, found) or f"see: tallygate server list {tenant}"
        raise NotFound(f"{tenant!r} has no server {quoted(name)}", hint=hint)
    if not found:
        raise NotFound(f"{tenant!r} has no servers", hint=f"see: tallygate import FILE --tenant {tenant}")
    return [found[name]] if one else list(found.values())


def _read(installation: Installation, chosen: list[Record]) -> list[tuple[Record, Json | Refusal]]:
    readings = asyncio.run(read_all(installation, [record.server for record in chosen]))
    return list(zip(chosen, readings, strict=True))


def _finish(which: str, results: Sequence[object], failures: dict[str, Refusal], as_json: bool) -> None:
    """One server that fails does not stop the tenant's others, but it fails the command."""
    if "/" in which and failures:
        raise next(iter(failures.values()))
    if as_json:
        failed = {name: str(refusal) for name, refusal in failures.items()}
        print_json(results[0] if "/" in which else {"items": results, "failed": failed})
    for name, refusal in failures.items():
        note(f"error: {which}/{name}: {visible(str(refusal))}")
    if failures:
        raise typer.Exit(1)
