"""`tallygate approval`."""

from typing import Annotated

import typer

from tallygate.app.installation import Installation
from tallygate.approvals import Approval, Desk, Notices, Status, records, visible
from tallygate.approvals.package import in_full, undoing
from tallygate.approvals.views import Choice
from tallygate.cli.mode import remote, route
from tallygate.cli.output import AsJson, Limit, note, print_json, print_table
from tallygate.cli.store import open_for
from tallygate.identity import tenants
from tallygate.runs import operator
from tallygate.store import Payloads

group = typer.Typer()

Id = Annotated[str, typer.Argument(metavar="ID", help="The request's id, or its review link.")]
Reason = Annotated[str | None, typer.Option(help="For other reviewers and the record.")]

_COLUMNS = ("id", "tenant", "kind", "status", "user", "expires_at")
_DETAILS = (*_COLUMNS, "tool", "agent", "requester", "run", "policy_version", "operation")


@group.command("list")
def listing(
    tenant: Annotated[str | None, typer.Option(help="Default: every tenant.")] = None,
    status: Annotated[Status, typer.Option(help="Only requests in this state.")] = Status.PENDING,
    everything: Annotated[bool, typer.Option("--all", help="Requests in any state.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List what waits for a person, newest first."""
    if api := remote(tenant):
        found = api.items(Approval, "/approvals", limit, status="all" if everything else status)
    else:
        found = _stored(tenant, None if everything else status, limit)
    if as_json:
        return print_json({"items": found})
    rows = ([*(getattr(a, column) for column in _COLUMNS), visible.prose(a.title)] for a in found)
    return print_table([*_COLUMNS, "title"], rows, empty="No requests.")


@group.command()
def show(approval: Id, as_json: AsJson = False) -> None:
    """Show who asks for what, with the evidence and the risk."""
    found = _handle(approval)
    if as_json:
        return print_json(found)
    return _print(found)


@group.command()
def approve(approval: Id, reason: Reason = None, as_json: AsJson = False) -> None:
    """Let the call run, once. The command line counts as one person towards a quorum."""
    _report(_handle(approval, "approve", reason), as_json)


@group.command()
def reject(approval: Id, reason: Reason = None, as_json: AsJson = False) -> None:
    """Deny the call."""
    _report(_handle(approval, "reject", reason), as_json)


def _stored(tenant: str | None, wanted: Status | None, limit: int) -> list[Approval]:
    installation = Installation() if tenant is None else open_for(tenant)
    desk = _desk(installation)
    found: list[Approval] = []
    with installation.database.connect() as connection:
        for name in [tenant] if tenant else [each.name for each in tenants.every(connection)]:
            items, before = desk.page(connection, operator(name), wanted, None, limit)
            while before and len(items) < limit:
                more, before = desk.page(connection, operator(name), wanted, before, limit - len(items))
                items += more
            found += items
    return sorted(found, key=lambda approval: approval.id, reverse=True)[:limit]


def _desk(installation: Installation) -> Desk:
    vault = installation.vault
    return Desk(Payloads(installation.database, vault), Notices(installation.secrets, vault))


def _handle(id_or_link: str, choice: Choice | None = None, reason: str | None = None) -> Approval:
    request_id = id_or_link.strip().rpartition("/")[2]
    if api := remote():
        where = route("approvals", request_id)
        return (
            api.post(Approval, f"{where}/{choice}", {"reason": reason})
            if choice
            else api.get(Approval, where)
        )
    installation = Installation()
    database, desk = installation.database, _desk(installation)
    with database.connect() as connection:
        caller = operator(records.tenant_of(connection, request_id))
    if choice:
        with database.transaction(caller.tenant) as tx:
            desk.answer(tx, caller, request_id, choice, reason)
    with database.connect() as connection:
        return desk.show(connection, caller, request_id)


def _report(approval: Approval, as_json: bool) -> None:
    if as_json:
        print_json(approval)
    elif approval.status is Status.PENDING:
        note(f"{len(approval.answers)} of {approval.quorum} have approved: {visible.prose(approval.title)}")
    else:
        note(f"{approval.status.capitalize()}: {visible.prose(approval.title)}")


def _print(approval: Approval) -> None:
    prose, exact = visible.prose, visible.exact
    _section("Request", [prose(approval.title), undoing(approval.reversible)])
    _section("Key arguments", [exact(f"{fact.name}: {fact.value}") for fact in approval.key_arguments])
    _section("Why you are asked", [prose(risk.text) for risk in approval.risks])
    _section(
        "Where each target came from",
        [
            f"{exact(o.value)}: {'' if o.vouched else 'not vouched for, '}{prose(o.source)}"
            for o in approval.origins
        ],
    )
    if earlier := approval.earlier:
        changes = [
            prose(f"{change.name}: {change.before} -> {change.after}") for change in earlier.differences
        ]
        _section(f"Compared with {earlier.id}, now {earlier.status}", changes or ["the same call"])
    _section("The object", [exact(f"{fact.name}: {fact.value}") for fact in approval.resource])
    _section("The document it cites", [prose(f"{fact.name}: {fact.value}") for fact in approval.evidence])
    _section("All arguments", [prose(line) for line in in_full(approval.arguments)])
    _section(
        "Details", [prose(f"{name}: {value}") for name in _DETAILS if (value := getattr(approval, name))]
    )
    _section(
        f"Answers: {len(approval.answers)} of {approval.quorum}",
        [prose(f"{a.decision} by {a.user or a.credential}: {a.reason or '-'}") for a in approval.answers],
    )


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        typer.echo("\n  ".join([heading, *lines]))
