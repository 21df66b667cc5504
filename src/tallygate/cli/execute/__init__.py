"""`tallygate exec`: runs an agent that holds a run token and none of the real keys."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli import address
from tallygate.cli.execute import agents, enclosure, environment, hiding, lease, process
from tallygate.cli.output import note
from tallygate.cli.sandbox import Read, Variables, Write
from tallygate.config.loader import checked
from tallygate.core import clock, jsonio
from tallygate.core.errors import NotFound, Refusal, quoted
from tallygate.runs import NewRun

Names = list[str] | None


def execute(
    command: Annotated[list[str], typer.Argument(metavar="-- CMD...", help="The agent, and its arguments.")],
    tenant: Annotated[str | None, typer.Option(help="Without a key. Default: the only tenant.")] = None,
    user: Annotated[str | None, typer.Option(help="The user that the agent acts for.")] = None,
    agent: Annotated[str | None, typer.Option(help="The agent's name, as ID or ID@VERSION.")] = None,
    request: Annotated[str, typer.Option("--input", help="What the user asked for.")] = "",
    tool: Annotated[Names, typer.Option(help="Allow only this SERVER or SERVER/TOOL. Repeatable.")] = None,
    model: Annotated[Names, typer.Option(help="Allow only this model. Repeatable.")] = None,
    duration: Annotated[str, typer.Option(help="The longest that the run may last.")] = "24h",
    linger: Annotated[str, typer.Option(help="How long the token outlives a killed `exec`.")] = "60s",
    url: address.Url = None,
    hide: Annotated[bool, typer.Option(help="Hide the gateway's home from the agent.")] = True,
    sandboxed: Annotated[
        bool, typer.Option("--sandbox", help="Give it only this folder, and the gateway as its only network.")
    ] = False,
    profile: Annotated[str | None, typer.Option(help="The sandbox's limits. Default: large.")] = None,
    read: Read = None,
    write: Write = None,
    env: Variables = None,
    as_json: Annotated[bool, typer.Option("--json", help="Announce the run in JSON, on stderr.")] = False,
) -> None:
    """Start an agent with the gateway's URLs and a run token in place of real keys.

    On the gateway's machine this needs no key. Elsewhere, set TALLYGATE_URL and TALLYGATE_KEY.
    """
    program = shutil.which(command[0])
    if program is None:
        raise NotFound(f"there is no program {quoted(command[0])} to run")
    if not sandboxed and (profile or read or write or env):
        raise Refusal("--profile, --read, --write and --env are for --sandbox", hint="add --sandbox")
    name = Path(program).name
    wanted = {"input": request, "user": user, "agent": agent, "task": name, "tools": tool, "models": model}
    times = {"duration": _seconds(duration), "ttl": _seconds(linger), "keep_alive": True}
    new_run = checked(NewRun, wanted | times)
    issuer = lease.issuer(url, tenant)
    inherited = environment.without_secrets(os.environ, issuer.config_file)
    box = enclosure.Enclosure(issuer, inherited, profile, read or [], write or [], env) if sandboxed else None
    wall, exposure = hiding.wall(issuer.config_file) if hide and not box else ([], box and box.warning)
    with lease.held(issuer, new_run) as run, tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        if as_json:
            note(jsonio.encode({"run": run.id, "url": issuer.url, "warning": exposure}).decode())
        else:
            note(f"tallygate: {run.id} at {issuer.url}" + (f"\nwarning: {exposure}" if exposure else ""))
        url, inherited = (box.url, box.variables) if box else (issuer.url, inherited)
        options, variables = agents.wrap(name, inherited | environment.for_agent(url, run), Path(folder))
        agent_command = [program, *options, *command[1:]]
        status = (
            box.run(agent_command, variables, folder) if box else process.run(agent_command, variables, wall)
        )
    raise typer.Exit(status)


def _seconds(duration: str) -> int:
    return clock.parse_duration(duration) // clock.SECOND
