"""`tallygate exec`: runs an agent that holds a run token and none of the real keys."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli import address
from tallygate.cli.execute import agents, environment, hiding, lease, process
from tallygate.cli.output import note
from tallygate.config.loader import checked
from tallygate.core import clock, jsonio
from tallygate.core.errors import NotFound, quoted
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
    as_json: Annotated[bool, typer.Option("--json", help="Announce the run in JSON, on stderr.")] = False,
) -> None:
    """Start an agent with the gateway's URLs and a run token in place of real keys.

    On the gateway's machine this needs no key. Elsewhere, set TALLYGATE_URL and TALLYGATE_KEY.
    """
    program = shutil.which(command[0])
    if program is None:
        raise NotFound(f"there is no program {quoted(command[0])} to run")
    name = Path(program).name
    wanted = {"input": request, "user": user, "agent": agent, "task": name, "tools": tool, "models": model}
    times = {"duration": _seconds(duration), "ttl": _seconds(linger), "keep_alive": True}
    new_run = checked(NewRun, wanted | times)
    issuer = lease.issuer(url, tenant)
    inherited = environment.without_secrets(os.environ, issuer.config_file)
    wall, exposure = hiding.wall(issuer.config_file) if hide else ([], None)
    with lease.held(issuer, new_run) as run, tempfile.TemporaryDirectory(prefix="tallygate-") as folder:
        if as_json:
            note(jsonio.encode({"run": run.id, "url": issuer.url, "warning": exposure}).decode())
        else:
            note(f"tallygate: {run.id} at {issuer.url}" + (f"\nwarning: {exposure}" if exposure else ""))
        variables = inherited | environment.for_agent(issuer.url, run)
        options, variables = agents.wrap(name, variables, Path(folder))
        status = process.run([program, *options, *command[1:]], variables, wall)
    raise typer.Exit(status)


def _seconds(duration: str) -> int:
    return clock.parse_duration(duration) // clock.SECOND
