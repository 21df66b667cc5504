"""`tallygate server`."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from tallygate.app.apply import catch_up
from tallygate.app.installation import Installation
from tallygate.app.servers import read_all
from tallygate.cli.drafts import ask_about_drafts, read_contracts
from tallygate.cli.findings import Override
from tallygate.cli.output import AsJson, note, print_json, print_table, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.reviews import print_next_steps, print_review, print_state
from tallygate.cli.store import changing
from tallygate.config.loader import checked
from tallygate.config.registry import Canary
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import NotFound, Refusal, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.registry import Candidate, records, reports, review
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.records import Peers, Record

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
    summaries = [reports.summary(record, some.get) for some in found for record in some.values()]
    if as_json:
        return print_json({"items": summaries})
    return print_table(
        ("server", "transport", "from", "state", "tools", "no contract", "withheld"),
        [
            (
                f"{s.tenant}/{s.name}",
                s.transport,
                "config" if s.in_config else "api",
                s.state + " (new manifest)" * s.manifest_changed,
                len(s.tools),
                len(s.without_contract),
                len(s.withheld) + len(s.faults),
            )
            for s in summaries
        ],
        empty="There are no servers. Add some with `tallygate import FILE --tenant TENANT`.",
    )


@group.command("review")
def review_server(
    which: Which,
    everything: Annotated[bool, typer.Option("--all", help="Show unchanged definitions too.")] = False,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print the draft contracts, to edit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and check a server, show how it differs from what is pinned, and draft contracts."""
    if as_yaml and (as_json or "/" not in which):
        raise Refusal("--yaml needs one server, and does not go with --json", hint="name it as TENANT/SERVER")
    installation = _open()
    results = []
    failures = {}
    for record, candidate in _read(installation, _select(installation, which)):
        if isinstance(candidate, Refusal):
            failures[record.server.name] = candidate
            continue
        report = reports.review(record, candidate, _peers(installation, record))
        with installation.database.transaction(record.server.tenant) as tx:
            review.show(tx, COMMAND_LINE, candidate)
        results.append(report)
        if not as_json:
            print_review(report, everything=everything, to_stderr=as_yaml)
            print_next_steps(report)
        if as_yaml:
            typer.echo(report.yaml, nl=False)
    _finish(which, results, failures, as_json)
    note(f"To pin what was shown, and accept no contract: tallygate server approve {visible(which)} --yes")


@group.command()
def approve(
    which: Which,
    *,
    tools: Tools = None,
    digest: Annotated[str | None, typer.Option(help="Approve only if the review has this digest.")] = None,
    reads: Annotated[bool, typer.Option("--reads", help="Accept every draft that is a read.")] = False,
    pack: Annotated[str | None, typer.Option(help="Accept the drafts from this pack.")] = None,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="With --pack: let agents write freely in the server's folders.")
    ] = False,
    drafts: Annotated[
        list[str] | None, typer.Option("--accept", help="Accept this tool's draft. Can be repeated.")
    ] = None,
    file: Annotated[Path | None, typer.Option("--contracts", help="Accept those in this YAML file.")] = None,
    canary: Annotated[
        int | None, typer.Option(metavar="PERCENT", help="Only for this share of runs.")
    ] = None,
    override: Override = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pin what was shown, so that agents can use it.

    With --yes that is your last review, if there is one. Otherwise the server is shown now.
    --yes alone accepts no contract.
    """
    if (tools or digest or pack or drafts or file or override or canary) and "/" not in which:
        raise Refusal("of these options, only --reads can do several servers", hint="name TENANT/SERVER")
    contracts = read_contracts(file) if file else None
    choices = {"reads": reads, "pack": pack, "scratch": scratch, "drafts": drafts, "contracts": contracts}
    accept = checked(Acceptance, choices) if file or any(choices.values()) else None
    terms = review.Terms(
        override=override, canary=None if canary is None else checked(Canary, {"percent": canary})
    )
    installation = _open()
    chosen = _select(installation, which)
    with installation.database.connect() as connection:
        shown = {
            r.server.name: one
            for r in chosen
            if yes and (one := review.last_shown(connection, COMMAND_LINE, r))
        }
    results = []
    failures = {}
    for record, current in _read(installation, chosen, only_read=shown):
        try:
            results.append(
                _approve(
                    installation,
                    record,
                    shown.get(record.server.name),
                    current,
                    tools,
                    terms=terms,
                    accept=accept,
                    digest=digest,
                    yes=yes,
                    as_json=as_json,
                )
            )
        except Refusal as refusal:
            failures[record.server.name] = refusal
    _finish(which, results, failures, as_json)


@group.command()
def withdraw(
    which: Which,
    tools: Tools = None,
    contracts: Annotated[
        bool, typer.Option("--contracts", help="Keep the pins, and take back only the accepted contracts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Unpin a server or some of its tools. Agents lose them at once."""
    installation = _open()
    chosen = _select(installation, which)
    take_back = review.withdraw_contracts if contracts else review.withdraw
    with changing(installation, chosen[0].server.tenant) as tx:
        after = [take_back(tx, installation.vault, COMMAND_LINE, r.server.name, tools) for r in chosen]
    peers = _peers(installation, chosen[0])
    summaries = [reports.summary(record, peers) for record in after]
    if not as_json:
        for summary in summaries:
            print_state(summary)
    _finish(which, summaries, {}, as_json)


def _approve(
    installation: Installation,
    record: Record,
    earlier: Candidate | None,
    current: Candidate | Refusal,
    tools: list[str] | None,
    *,
    terms: review.Terms,
    accept: Acceptance | None,
    digest: str | None,
    yes: bool,
    as_json: bool,
) -> Json:
    candidate = earlier or current
    if isinstance(candidate, Refusal):
        raise candidate
    if digest:
        review.check_digest(candidate, digest)
    report = reports.review(record, candidate, _peers(installation, record))
    name = f"{report.tenant}/{report.name}"
    if not earlier and not (yes and as_json):
        print_review(report, to_stderr=as_json)
    confirm(f"Pin {visible(', '.join(tools)) if tools else 'all'} of {name}?", yes=yes)
    if not yes and accept is None:
        accept = ask_about_drafts(report, tools)
    with changing(installation, report.tenant) as tx:
        terms = terms._replace(dossier=candidate.dossier)
        after = review.approve(
            tx, installation.vault, COMMAND_LINE, report.name, candidate.content, tools, accept, terms
        )
    if isinstance(current, Refusal):
        note(f"{name} was pinned as it was reviewed, but could not be read just now: {visible(str(current))}")
    elif current.content != candidate.content:
        note(f"{name} has changed since its review. What changed was not pinned: review it again.")
    summary = reports.summary(after, _peers(installation, after))
    if not as_json:
        print_state(summary)
        print_next_steps(report, summary.without_contract)
    return {**vars(summary), "review": report}


def _open() -> Installation:
    installation = Installation()
    catch_up(installation, with_servers=True)
    return installation


def _select(installation: Installation, which: str) -> list[Record]:
    tenant, one, name = which.partition("/")
    with installation.database.connect() as connection:
        known = [] if one else [other.name for other in tenants.every(connection)]
        if tenant not in known and (
            owners := [other for other in known if records.find(connection, installation.vault, other, which)]
        ):
            raise NotFound(
                f"{quoted(which)} is a server, not a tenant",
                hint=f"name it as TENANT/SERVER: {' or '.join(f'{owner}/{which}' for owner in owners)}",
            )
        tenants.get(connection, tenant)
        found = records.every(connection, installation.vault, tenant)
    if one and name not in found:
        hint = did_you_mean(name, found) or f"see: tallygate server list {tenant}"
        raise NotFound(f"{tenant!r} has no server {quoted(name)}", hint=hint)
    if not found:
        raise NotFound(f"{tenant!r} has no servers", hint=f"see: tallygate import FILE --tenant {tenant}")
    return [found[name]] if one else list(found.values())


def _peers(installation: Installation, record: Record) -> Peers:
    with installation.database.connect() as connection:
        return records.every(connection, installation.vault, record.server.tenant).get


def _read(
    installation: Installation, chosen: list[Record], only_read: Collection[str] = ()
) -> list[tuple[Record, Candidate | Refusal]]:
    readings = asyncio.run(read_all(installation, [record.server for record in chosen], only_read=only_read))
    return list(zip(chosen, readings, strict=True))


def _finish(which: str, results: Sequence[object], failures: dict[str, Refusal], as_json: bool) -> None:
    """One server that fails does not stop the tenant's others, but it fails the command."""
    if "/" in which and failures:
        [failure] = failures.values()
        raise Refusal(f"{which}: {failure.message}", code=failure.code, hint=failure.hint)
    if as_json:
        failed = {name: str(refusal) for name, refusal in failures.items()}
        print_json(results[0] if "/" in which else {"items": results, "failed": failed})
    for name, refusal in failures.items():
        note(f"error: {which}/{name}: {visible(str(refusal))}")
    if failures:
        raise typer.Exit(1)
