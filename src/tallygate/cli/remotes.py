"""`tallygate remote`."""

from typing import Annotated

import typer

from tallygate.api import remotes as remotes_api
from tallygate.cli.artifacts import caught_up
from tallygate.cli.findings import Override
from tallygate.cli.gateway import Gateway, reach, reach_each
from tallygate.cli.output import AsJson, note, print_json, print_table, visible, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.versions import print_report
from tallygate.core.errors import Conflict, NotFound, Refusal, did_you_mean, quoted
from tallygate.delegation.review import Review, Summary

group = typer.Typer()

Which = Annotated[
    str, typer.Argument(metavar="TENANT/AGENT", help="A name under the tenant's remote_agents.")
]


@group.command("list")
def list_remotes(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List remote agents, and where each stands. No agent is contacted."""
    gateways = reach_each(tenant or None, caught_up)
    summaries = [one for gateway in gateways for one in gateway.items(remotes_api.list_remotes)]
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
    found = _read(*_select(which))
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
    gateway, name = _select(which)
    shown = gateway.ask(remotes_api.read_waiting_card, name).digest if yes else None
    if shown is None:
        found = _read(gateway, name)
        print_report(found, found.lines, to_stderr=as_json)
        shown = found.digest
    if digest not in (None, shown):
        raise Conflict(
            "the card that was shown has another digest", code="review_outdated", hint="review it again"
        )
    confirm(f"Pin the card of {visible(which)}?", yes=yes)
    approval = remotes_api.CardApproval(digest=shown, override=override)
    _print(gateway.ask(remotes_api.approve_remote, name, approval), as_json)


@group.command()
def withdraw(which: Which, as_json: AsJson = False) -> None:
    """Unpin an agent's card. Nobody can reach it from then on."""
    gateway, name = _select(which)
    _print(gateway.ask(remotes_api.withdraw_remote, name), as_json)


def _read(gateway: Gateway, name: str) -> Review:
    with working("Reading its card"):
        return gateway.ask(remotes_api.review_remote, name)


def _print(standing: Summary, as_json: bool) -> None:
    if as_json:
        return print_json(standing)
    return typer.echo(f"{standing.tenant}/{standing.name} is {standing.status}.")


def _select(which: str) -> tuple[Gateway, str]:
    tenant, _, name = which.partition("/")
    if not name:
        raise Refusal(f"{quoted(which)} does not name an agent", hint="write it as TENANT/AGENT")
    gateway = reach(tenant, caught_up)
    found = [one.name for one in gateway.items(remotes_api.list_remotes)]
    if name not in found:
        hint = did_you_mean(name, found) or f"see: tallygate remote list {tenant}"
        raise NotFound(f"{tenant!r} has no remote agent {quoted(name)}", hint=hint)
    return gateway, name
