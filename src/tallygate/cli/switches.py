"""`tallygate stop`, `resume` and `switches`."""

from typing import Annotated

import typer

from tallygate.api import switches as switches_api
from tallygate.app.installation import Installation
from tallygate.cli.gateway import reach, reach_widest
from tallygate.cli.mode import is_remote
from tallygate.cli.output import AsJson, note, print_json, print_table, tell
from tallygate.config.loader import checked
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Refusal
from tallygate.identity import keys
from tallygate.switches import Kind, Order

What = Annotated[
    Kind,
    typer.Argument(help="`writes`, `read-only` and `human-only` are about tool calls that are not reads."),
]
Target = Annotated[
    str,
    typer.Argument(
        help="A name or an id; SERVER/TOOL; `runs` or `approvals` for a queue. "
        "NAME@NUMBER or NAME@DIGEST is one version of a server, skill, remote, agent or prompt."
    ),
]
Tenant = Annotated[str | None, typer.Option(help="For this tenant.")]
Everyone = Annotated[bool, typer.Option("--all", help="For all tenants at once.")]


def stop(
    kind: What,
    reason: Annotated[str, typer.Option(help="It goes on the audit record, and into an alert.")],
    target: Target = "",
    tenant: Tenant = None,
    everyone: Everyone = False,
    as_json: AsJson = False,
) -> None:
    """Set a kill switch. Every worker obeys it within a second. An admin cannot lift the operator's."""
    owner, target = _locate(kind, target, tenant, everyone)
    order = checked(Order, {"kind": kind, "target": target, "reason": reason})
    switch = reach(owner).ask(switches_api.stop, order)
    tell(switch, f"Stopped {_described(owner, kind, switch.target)}.", as_json)


def resume(
    kind: What,
    target: Target = "",
    tenant: Tenant = None,
    everyone: Everyone = False,
    as_json: AsJson = False,
) -> None:
    """Lift a kill switch."""
    owner, target = _locate(kind, target, tenant, everyone)
    gateway = reach(owner)
    before = gateway.ask(switches_api.list_switches).items
    gateway.ask(switches_api.resume, kind, target)
    after = gateway.ask(switches_api.list_switches).items
    # The gateway may spell the target in another way than it was typed.
    target = next(
        (s.target for s in before if (s.tenant, s.kind) == (owner, kind) and s not in after), target
    )
    left = any((s.tenant, s.kind, s.target) == (SYSTEM, kind, target) for s in after)
    done = {"tenant": owner, "kind": kind, "target": target, "still_stopped": left}
    tell(done, f"Lifted the switch on {_described(owner, kind, target)}.", as_json)
    if left:
        note("It is still stopped for all tenants at once: see `tallygate resume --all`.")


def listing(tenant: Tenant = None, as_json: AsJson = False) -> None:
    """List the kill switches that are set."""
    found = reach_widest(tenant).ask(switches_api.list_switches).items
    if as_json:
        return print_json({"items": found})
    rows = (
        (_whom(s.tenant), s.kind, s.target, "operator" if s.by_operator else "admin", s.time, s.reason)
        for s in found
    )
    return print_table(
        ("tenant", "kind", "target", "by", "since", "reason"), rows, empty="Nothing is stopped."
    )


def _locate(kind: Kind, target: str, tenant: str | None, everyone: bool) -> tuple[str, str]:
    """Whose switch it is, and its target. However often the tenant is named, it must be the same one."""
    owners = {name for name in (tenant, SYSTEM if everyone else None) if name is not None}
    if kind is Kind.TENANT and target:
        owners.add(target)
        target = ""
    elif kind in (Kind.SERVER, Kind.SKILL, Kind.REMOTE) and "/" in target:
        owner, _, target = target.partition("/")
        owners.add(owner)
    elif kind is Kind.KEY and target and not (owners or is_remote()):
        with Installation().database.connect() as connection:
            owners.add(keys.tenant_of(connection, target))
    if len(owners) != 1:
        raise Refusal("name one tenant, or all of them", hint="use --tenant NAME or --all")
    return owners.pop(), target


def _described(owner: str, kind: Kind, target: str) -> str:
    what = "all calls" if kind is Kind.TENANT else f"{kind} {target!r}" if target else kind.value
    return f"{what} for {_whom(owner)}"


def _whom(owner: str) -> str:
    return "all tenants" if owner == SYSTEM else owner
