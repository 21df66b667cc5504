"""`tallygate observe`."""

from typing import Annotated

import typer

from tallygate import observing
from tallygate.api import observe as observe_api
from tallygate.cli.gateway import Gateway, reach, reach_widest
from tallygate.cli.output import AsJson, Limit, Tenant, note, print_json, print_table, visible
from tallygate.cli.store import open_for
from tallygate.clients import yaml_edit
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.policy.past import MAX_CALLS

group = typer.Typer()


@group.command()
def start(
    tenant: Tenant,
    until: Annotated[
        str,
        typer.Option(help=f"When enforcement returns: like 7d, or a date. At most {observing.MAX_DAYS}d."),
    ],
    reason: Annotated[str, typer.Option(help="For the audit record.")] = "",
    as_json: AsJson = False,
) -> None:
    """Let through what flow and policy would hold or deny, and record it.

    An attack gets through too. Isolation, caps, pins, switches and at-most-once stay enforced.
    """
    if tenant == SYSTEM:
        raise Refusal("observe mode is chosen for one tenant at a time")
    window = observe_api.Window(until=until, reason=reason)
    _print(_operator(tenant).ask(observe_api.start_observing, tenant, window), as_json)


@group.command()
def stop(tenant: Tenant, as_json: AsJson = False) -> None:
    """Enforce again, now."""
    _print(_operator(tenant).ask(observe_api.stop_observing, tenant), as_json)


@group.command()
def status(
    tenant: Annotated[str | None, typer.Argument(help="Default: every tenant.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show who is only observed, and until when."""
    if tenant:
        return _print(reach(tenant).ask(observe_api.observe_status), as_json)
    found = reach_widest(tenant).ask(observe_api.list_observe_statuses).items
    if as_json:
        return print_json({"items": found})
    rows = (
        (s.tenant, "OBSERVING", s.until, s.reason) if s.observing else (s.tenant, "enforcing", "", "")
        for s in found
    )
    return print_table(("tenant", "mode", "until", "reason"), rows, empty="No tenants.")


@group.command()
def report(tenant: Tenant, limit: Limit = MAX_CALLS, as_json: AsJson = False) -> None:
    """Show what the latest window would have stopped, and draft contracts from its calls."""
    found = reach(tenant).ask(observe_api.observe_report, limit)
    if as_json:
        return print_json(found)
    _print(found.status, as_json=False)
    rows = (
        (
            f.name,
            f.calls,
            f.would_hold,
            f.would_deny,
            ", ".join(f"{r} {n}" for r, n in f.reasons.most_common()),
        )
        for f in found.items
    )
    print_table(("tool or model", "calls", "would hold", "would deny", "reasons"), rows, empty="No calls.")
    if found.cut_short:
        note(f"Only the newest {limit:,} calls were read.")
    if found.contracts:
        typer.echo(
            "\n# Drafts. An attacker's call may be among those seen: check each effect and each 'allow'."
        )
        for line in yaml_edit.render({"tenants": {tenant: found.contracts}}).splitlines():
            typer.echo(visible(line))
    return None


def _operator(tenant: str) -> Gateway:
    return reach(SYSTEM, lambda _: open_for(tenant))


def _print(state: observing.Status, as_json: bool) -> None:
    if as_json:
        print_json(state)
    elif state.observing:
        typer.echo(f"{state.tenant}: OBSERVING until {state.until}. Flow and policy stop nothing until then.")
    else:
        typer.echo(f"{state.tenant}: enforcing.")
