"""`tallygate approval`."""

from typing import Annotated

import typer

from tallygate.api import approvals as approvals_api
from tallygate.api.endpoints import Endpoint
from tallygate.approvals import Approval, Status, records, visible
from tallygate.approvals.package import in_full, undoing
from tallygate.cli.gateway import Gateway, newest, reach_each, reach_owner
from tallygate.cli.output import AsJson, Limit, note, print_json, print_table
from tallygate.config.loader import checked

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
    wanted = "all" if everything else status
    found = newest(reach_each(tenant), approvals_api.list_approvals, limit, status=wanted)
    if as_json:
        return print_json({"items": found})
    rows = ([*(getattr(a, column) for column in _COLUMNS), visible.prose(a.title)] for a in found)
    return print_table([*_COLUMNS, "title"], rows, empty="No requests.")


@group.command()
def show(approval: Id, as_json: AsJson = False) -> None:
    """Show who asks for what, with the evidence and the risk."""
    gateway, request_id = _locate(approval)
    found = gateway.ask(approvals_api.show_approval, request_id)
    if as_json:
        return print_json(found)
    return _print(found)


@group.command()
def approve(approval: Id, reason: Reason = None, as_json: AsJson = False) -> None:
    """Let the call run, once. The command line counts as one person towards a quorum."""
    _answer(approvals_api.approve, approval, reason, as_json)


@group.command()
def reject(approval: Id, reason: Reason = None, as_json: AsJson = False) -> None:
    """Deny the call."""
    _answer(approvals_api.reject, approval, reason, as_json)


def _locate(id_or_link: str) -> tuple[Gateway, str]:
    request_id = id_or_link.strip().rpartition("/")[2]
    return reach_owner(lambda connection: records.tenant_of(connection, request_id)), request_id


def _answer(how: Endpoint[..., Approval], id_or_link: str, reason: str | None, as_json: bool) -> None:
    gateway, request_id = _locate(id_or_link)
    approval = gateway.ask(how, request_id, checked(approvals_api.Verdict, {"reason": reason}))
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
