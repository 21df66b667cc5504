"""`tallygate agent`. A served gateway does the running."""

import sys
from typing import Annotated

import msgspec
import typer

from tallygate.api import agents as agents_api
from tallygate.api import runs as runs_api
from tallygate.cli.gateway import Gateway, reach
from tallygate.cli.output import AsJson, note, print_fields, print_json, print_table, visible
from tallygate.cli.runs import RunId, Tenant
from tallygate.config.loader import checked
from tallygate.core.errors import NotFound, did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.runs import NewRun
from tallygate.runtime import Status, View, events, following

group = typer.Typer()

Text = Annotated[str, typer.Argument(help="The text, or - to read it.")]

#: After this many looks at a run that has not moved, the user is told what it may lack.
_LOOKS_BEFORE_A_HINT = 15


@group.command("list")
def listing(tenant: Tenant = None, as_json: AsJson = False) -> None:
    """List a tenant's hosted agents."""
    found = reach(tenant).ask(agents_api.list_agents).items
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
    gateway = reach(tenant)
    names = [listed.name for listed in gateway.ask(agents_api.list_agents).items]
    if agent.partition("@")[0] not in names:
        hint = did_you_mean(agent, names) or "see `tallygate agent list`"
        raise NotFound(f"there is no agent {quoted(agent)}", hint=hint)
    wanted = checked(NewRun, {"agent": agent, "input": _text(request), "user": user})
    started = gateway.ask(runs_api.start_run, wanted)
    if as_json:
        print_json(started)
    else:
        typer.echo(started.id)
    if not detach:
        gateway.run(_follow(gateway, started.id, 0, as_json))


@group.command()
def follow(
    run_id: RunId,
    after: Annotated[int, typer.Option(min=0, help="Skip events up to this id.")] = 0,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Print a run's events until it rests. With --json, each is a line."""
    gateway = reach(tenant)
    gateway.run(_follow(gateway, run_id, after, as_json))


@group.command()
def show(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Show a run's status, reply, hand-off and tool log."""
    _print_view(reach(tenant).ask(agents_api.show_conversation, run_id), as_json)


@group.command("continue")
def carry_on(run_id: RunId, message: Text, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Send the user's next message, in a run that the command line, or this key, started."""
    _print_view(
        reach(tenant).ask(agents_api.continue_run, run_id, agents_api.NextMessage(input=_text(message))),
        as_json,
    )


@group.command()
def pause(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent before its next move."""
    _print_view(reach(tenant).ask(agents_api.pause_run, run_id), as_json)


@group.command()
def resume(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Let the agent go on after a pause, a hand-off or a takeover."""
    _print_view(reach(tenant).ask(agents_api.resume_run, run_id), as_json)


@group.command()
def cancel(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent for good, and end the run."""
    _print_view(reach(tenant).ask(agents_api.cancel_run, run_id), as_json)


@group.command()
def takeover(run_id: RunId, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Stop the agent, so that a person can carry on."""
    _print_view(reach(tenant).ask(agents_api.take_over_run, run_id), as_json)


@group.command()
def reply(run_id: RunId, text: Text, tenant: Tenant = None, as_json: AsJson = False) -> None:
    """Answer the user in the agent's place, after a hand-off or a takeover."""
    _print_view(
        reach(tenant).ask(agents_api.reply_in_run, run_id, agents_api.PersonsReply(text=_text(text))), as_json
    )


async def _follow(gateway: Gateway, run_id: str, after: int, as_json: bool) -> None:
    async def read(number: int) -> tuple[Status, list[Json]]:
        log = await gateway.call(agents_api.read_run_log, run_id, number)
        return log.status, log.events

    looks = 0
    async for found in following.follow(read, after):
        looks = 0 if found else looks + 1
        if looks == _LOOKS_BEFORE_A_HINT:
            note("Still waiting. A run moves only while `tallygate serve` is running.")
        for shown in found:
            if as_json:
                print_json(shown)
            else:
                summary = _summary(msgspec.convert(shown, events.Event))
                typer.echo(f"{shown['type']:<12}{visible(summary)}".rstrip())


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
