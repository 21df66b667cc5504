"""`tallygate skill run`. It is a client of the hub, so it passes every check that an agent does."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import skills as skills_api
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, note, print_json, print_text, visible
from tallygate.cli.sandbox import note_limit
from tallygate.cli.skills.naming import Which, named
from tallygate.cli.trial import hub_for
from tallygate.clients.files import read_text
from tallygate.core import results
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.skills.definitions import SERVER


def run(
    which: Which,
    script: Annotated[str, typer.Argument(help="Its path in the skill.")],
    args: Annotated[list[str] | None, typer.Argument(metavar="-- ARG...", help="Its arguments.")] = None,
    inputs: Annotated[
        list[Path] | None, typer.Option("--input", help="A text file to find in $INPUTS. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run an approved skill's script in the sandbox. Its output and exit status are passed on."""
    artifact = named(which)
    tool = reach(artifact.tenant).ask(skills_api.read_release, artifact.name).runner
    if tool is None:
        raise Refusal(f"{artifact} has no scripts", code="unknown_skill_file")
    files = {path.name: read_text(path) for path in inputs or ()}
    arguments = {"skill": artifact.name, "script": script, "args": args or [], "files": files}

    async def call() -> Json:
        async with hub_for(artifact.tenant, SERVER, None) as hub:
            return await hub.request("tools/call", {"name": tool, "arguments": arguments})

    result = asyncio.run(call())
    if result.get("isError") or not (done := result.get("structuredContent")):
        raise Refusal(visible(" ".join(results.texts(result))), code="script_not_run")
    if as_json:
        print_json(done)
    else:
        _print(done)
    raise typer.Exit(done["status"])


def _print(done: Json) -> None:
    for stream in ("stdout", "stderr"):
        print_text(done[stream], err=stream == "stderr")
    for file in done["files"]:
        note(f"tallygate: it wrote {visible(file['path'])}, which --json gives")
    note_limit(done["limit"])
