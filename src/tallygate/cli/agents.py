"""`tallygate agent`. These act on the store, as the operator. A served gateway does the running."""

import asyncio
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table, visible
from tallygate.cli.runs import RunId, Tenant, open_tenant
from tallygate.cli.store import changing
from tallygate.config.loader import checked
from tallygate.core.errors import NotFound, did_you_mean, quoted
from tallygate.runs import Lifecycle, NewRun, operator
from tallygate.runtime import Desk, Status, View, catalog, events, following
from tallygate.runtime.log import Logged
from tallygate.store import Payloads

group = typer.Typer()

Text = Annotated[str, typer.Argument(help="The text, or - to read it.")]

#: After this many looks at a run that has not moved, the user is told what it may lack.
_LOOKS_BEFORE_A_HINT = 15


class _Session:
    def __init__(self, tenant: str | None) -> None:
        self.installation, name = open_tenant(tenant)
        self.caller, self.database = operator(name), self.installation.database
        lifecycle = Lifecycle(self.installation.secrets, self.installation.vault)
        self.desk = Desk(lifecycle, Payloads(self.database, self.installation.vault))

    def agents(self) -> list[catalog.Listed]:
        with self.database.connect() as connection:
            return catalog.listing(connection, self.caller.tenant)

    def view(self, run_id: str) -> View:
        with self.database.connect() as connection:
            return self.desk.view(connection, self.caller, run_id)

    def steer(self, change: Callable[..., None], run_id: str, as_json: bool, *text: str) -> None:
        with changing(self.installation, self.caller.tenant) as tx:
            change(self.desk, tx, self.caller, run_id, *text)
        _print_view(self.view(run_id), as_json)

    async def follow(self, run_id: str, after: int, as_json: bool) -> None:
        async def read(number: int) -> tuple[Status, list[Logged]]:
            return await self.database.read(lambda db: self.desk.events(db, self.caller, run_id, number))

        looks = 0
        async for found in following.follow(read, after):
            looks = 0 if found else looks + 1
            if looks == _LOOKS_BEFORE_A_HINT:
                note("Still waiting. A run moves only while `tallygate serve` is running.")
            for logged in found:
                if as_json:
                    print_json(logged.shown())
                else:
                    typer.echo(f"{logged.shown()['type']:<12}{visible(_summary(logged.event))}".rstrip())


@group.command("list")
def listing(tenant: Tenant = None, as_json: AsJson = False) -> None:
    """List a tenant's hosted agents."""
    found = _Session(tenant).agents()
    if as_json:
        return print_json({"items": found})
    rows = ((a.name, a.version, a.model, ", ".join(a.steps)) for a in found)
    empty = "No agents. Declare one under the tenant's `agents`, and run `tallygate serve`."
    return print_table(("name", "version", "model", "steps"), rows, empty=empty)


@group.command()
def start(
    agent: Annotated[str, typer.Argument(help="Its name.")],
    request: Text,
    user: Annotated[str | None, typer.Option(help="Whom it acts for.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Print the run's id, and do not follow.")] = False,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Start a run, and follow it until it rests. With --json, each event is a line."""
    session = _Session(tenant)
    names = [listed.name for listed in session.agents()]
    if agent.partition("@")[0] not in names:
        hint = did_you_mean(agent, names) or "see `tallygate agent list`"
        raise NotFound(f"there is no agent {quoted(agent)}", hint=hint)
    wanted = checked(NewRun, {"agent": agent, "input": _text(request), "user": user})
    with session.database.transaction(session.caller.tenant) as tx:
        started = session.desk.start(tx, session.caller, wanted)
    if as_json:
        print_json(started)
    else:
        typer.echo(started.id)
    if not detach:
        asyncio.run(session.follow(started.id, 0, as_json))


@group.command()
def follow(
    run_id: RunId,
    after: Annotated[int, typer.Option(min=0, help="Skip events up to this id.")] = 0,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Print a run's events until it rests. With --json, each is a line."""
    asyncio.run(_Session(tenant).follow(run_id, after, as_json))


@group.command()
def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run's status, reply, hand-off and tool log."""
    _print_view(_Session(tenant).view(run_id), as_json)


@group.command("continue")
def carry_on(run_id: RunId, message: Text, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Send the user's next message, in a run that the command line started."""
    _Session(tenant).steer(Desk.carry_on, run_id, as_json, _text(message))


@group.command()
def pause(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent before its next move."""
    _Session(tenant).steer(Desk.pause, run_id, as_json)


@group.command()
def resume(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Let the agent go on after a pause, a hand-off or a takeover."""
    _Session(tenant).steer(Desk.resume, run_id, as_json)


@group.command()
def cancel(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent for good, and end the run."""
    _Session(tenant).steer(Desk.cancel, run_id, as_json)


@group.command()
def takeover(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent, so that a person can carry on."""
    _Session(tenant).steer(Desk.take_over, run_id, as_json)


@group.command()
def reply(run_id: RunId, text: Text, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Answer the user in the agent's place, after a hand-off or a takeover."""
    _Session(tenant).steer(Desk.reply, run_id, as_json, _text(text))


def _text(given: str) -> str:
    return sys.stdin.read() if given == "-" else given


def _print_view(view: View, as_json: bool) -> None:
    if as_json:
        return print_json(view)
    handoff, waiting = view.handoff, view.waiting
    print_fields(
        {
            "status": view.status.value,
            "step": view.step,
            "reply": view.reply,
            "hand-off": handoff and f"{handoff.reason_code}: {handoff.review.detail}",
            "waits for": waiting and (waiting.operation_id or waiting.review_url),
        }
    )
    typer.echo()
    rows = ((entry.step, entry.tool, entry.status, ", ".join(entry.reason_codes)) for entry in view.tool_log)
    return print_table(("step", "tool", "status", "reasons"), rows, empty="No tool calls.")


def _summary(event: events.Event) -> str:
    match event:
        case events.Message() | events.Reply():
            return event.text
        case events.StepBegan():
            return event.name
        case events.Turn():
            return "; ".join(f"{call.tool or call.name} {call.arguments}" for call in event.calls)
        case events.Result():
            return " ".join((f"{event.tool}: {event.status}", *event.reason_codes))
        case events.Waiting():
            return f"{event.tool}: {event.status} {event.review_url or event.operation_id}"
        case events.HandedOff():
            return f"{event.handoff.reason_code}: {event.handoff.review.detail}"
    return ""
