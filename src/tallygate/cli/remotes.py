"""`tallygate remote`."""

import asyncio
from typing import Annotated

import typer

from tallygate.app import a2a
from tallygate.app.installation import Installation
from tallygate.cli.artifacts import caught_up
from tallygate.cli.findings import Override
from tallygate.cli.output import AsJson, note, print_json, print_table, visible, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.store import changing
from tallygate.cli.versions import print_report
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import Conflict, NotFound, Refusal, did_you_mean, quoted
from tallygate.delegation import remotes
from tallygate.delegation.remotes import Remote
from tallygate.delegation.review import Review, Summary, summary
from tallygate.identity import tenants
from tallygate.registry import State, lifecycle

group = typer.Typer()

Which = Annotated[
    str, typer.Argument(metavar="TENANT/AGENT", help="A name under the tenant's remote_agents.")
]


@group.command("list")
def list_remotes(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List remote agents, and where each stands. No agent is contacted."""
    installation = caught_up()
    with installation.database.connect() as connection:
        chosen = [tenants.get(connection, tenant)] if tenant else tenants.every(connection)
        found = [remotes.every(connection, installation.vault, one.name) for one in chosen]
        summaries = [summary(connection, remote) for some in found for remote in some.values()]
    if as_json:
        return print_json({"items": summaries})
    return print_table(
        ("agent", "from", "status", "clearance"),
        [
            (f"{s.tenant}/{s.name}", "config" if s.in_config else "api", s.status, s.clearance)
            for s in summaries
        ],
        empty="There are no remote agents. Declare them under a tenant's remote_agents.",
    )


@group.command()
def review(which: Which, as_json: AsJson = False) -> None:
    """Read an agent's card, check its signature, scan it, and show how it differs from what is pinned."""
    installation = caught_up()
    found = _read(installation, _select(installation, which))
    if as_json:
        return print_json(found)
    print_report(found, found.lines)
    return note(f"To pin what was shown: tallygate remote approve {visible(which)} --yes")


@group.command()
def approve(
    which: Which,
    digest: Annotated[str | None, typer.Option(help="Approve only if the review has this digest.")] = None,
    override: Override = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pin what was shown, so that agents can delegate to it.

    With --yes that is the card in quarantine, if one is. Otherwise the card is shown now.
    """
    installation = caught_up()
    remote = _select(installation, which)
    with installation.database.connect() as connection:
        earlier = remote.artifact.latest(connection, State.QUARANTINED) if yes else None
    if earlier and earlier.content["origin"] == remote.origin:
        shown = earlier.digest
    else:
        found = _read(installation, remote)
        print_report(found, found.lines, to_stderr=as_json)
        shown = found.digest
    if digest not in (None, shown):
        raise Conflict(
            "the card that was shown has another digest", code="review_outdated", hint="review it again"
        )
    confirm(f"Pin the card of {visible(which)}?", yes=yes)
    with changing(installation, remote.tenant) as tx:
        lifecycle.approve(tx, COMMAND_LINE, remote.artifact, shown, override=override)
        after = summary(tx.connection, remote)
    _print(after, as_json)


@group.command()
def withdraw(which: Which, as_json: AsJson = False) -> None:
    """Unpin an agent's card. Nobody can reach it from then on."""
    installation = caught_up()
    remote = _select(installation, which)
    with changing(installation, remote.tenant) as tx:
        lifecycle.withdraw(tx, COMMAND_LINE, remote.artifact)
        after = summary(tx.connection, remote)
    _print(after, as_json)


def _read(installation: Installation, remote: Remote) -> Review:
    with working("Reading its card"):
        return asyncio.run(a2a.read(installation, COMMAND_LINE, remote))


def _print(standing: Summary, as_json: bool) -> None:
    if as_json:
        return print_json(standing)
    return typer.echo(f"{standing.tenant}/{standing.name} is {standing.status}.")


def _select(installation: Installation, which: str) -> Remote:
    tenant, _, name = which.partition("/")
    if not name:
        raise Refusal(f"{quoted(which)} does not name an agent", hint="write it as TENANT/AGENT")
    with installation.database.connect() as connection:
        tenants.get(connection, tenant)
        found = remotes.every(connection, installation.vault, tenant)
    if name not in found:
        hint = did_you_mean(name, found) or f"see: tallygate remote list {tenant}"
        raise NotFound(f"{tenant!r} has no remote agent {quoted(name)}", hint=hint)
    return found[name]
