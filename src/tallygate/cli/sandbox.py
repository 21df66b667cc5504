"""`tallygate sandbox`."""

import asyncio
import os
import stat
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, TextIO

import typer

from tallygate import sandbox
from tallygate.app.apply import named_file
from tallygate.cli.output import AsJson, note, print_json, visible
from tallygate.config import load_section
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import DEFAULT
from tallygate.core.errors import Refusal, quoted

group = typer.Typer()

Many = list[str] | None
Read = Annotated[Many, typer.Option(metavar="PATH", help="The sandbox may read this. Repeatable.")]
Write = Annotated[Many, typer.Option(metavar="PATH", help="The sandbox may change this. Repeatable.")]
Variables = Annotated[
    Many, typer.Option(metavar="NAME[=VALUE]", help="The sandbox gets this variable. Repeatable.")
]


class _Terminal(sandbox.Witness):
    async def refused(self, host: str, refusal: Refusal) -> None:
        note(f"tallygate: {visible(refusal.message)}")


@group.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(metavar="-- CMD...", help="The command and its arguments.")],
    profile: Annotated[str, typer.Option(help="A profile from the config file, or `large`.")] = DEFAULT,
    inputs: Annotated[
        list[Path] | None, typer.Option("--input", help="A file to find in $INPUTS. Repeatable.")
    ] = None,
    read: Read = None,
    write: Write = None,
    allow: Annotated[Many, typer.Option(metavar="DOMAIN", help="It may reach this. Repeatable.")] = None,
    env: Variables = None,
    timeout: Annotated[float | None, typer.Option(min=0.1, help="Seconds, up to the profile's.")] = None,
    out: Annotated[
        Path | None,
        typer.Option("--output", metavar="FOLDER", help="Save the files that pass the checks here."),
    ] = None,
    file: Annotated[Path | None, typer.Option("--config", help="Default: tallygate.yaml, if there.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a command in an empty throw-away folder, with no network and none of your files.

    Its output and exit status are passed on. To run a script of yours: --read x.py -- python3 $PWD/x.py
    """
    path = named_file(file)
    files = {each.name: each.read_bytes() for each in inputs or ()}
    if len(files) < len(inputs or ()):
        raise Refusal("two inputs have the same name", hint="show their folders with --read")
    job = sandbox.Job(
        command,
        inputs=files,
        permissions=Permissions(
            filesystem=Filesystem(read=read or [], write=write or []), network=allow or []
        ),
        profile=profile,
        env=variables(env, os.environ),
        outputs=("*",) if out or as_json else (),
        timeout=timeout,
        from_host=True,
        hidden=[path] if path else [],
        witness=_Terminal(),
    )
    sinks = None if as_json else (partial(_pass_on, sys.stdout), partial(_pass_on, sys.stderr))
    done = asyncio.run(sandbox.run(load_section("sandbox", path).sandbox, job, _input(), sinks=sinks))
    if out:
        _save(done.files, out)
    if as_json:
        print_json(done.summary())
    else:
        for withheld in done.withheld:
            note(f"tallygate: {visible(withheld.path)} was withheld: {withheld.reason}")
        note_limit(done.limit)
    raise typer.Exit(done.status)


def variables(options: Many, environ: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for name, has_value, value in (option.partition("=") for option in options or ()):
        if not (has_value or name in environ):
            raise Refusal(f"there is no variable {quoted(name)} to pass on")
        found[name] = value if has_value else environ[name]
    return found


def note_limit(limit: sandbox.Limit | None) -> None:
    if limit:
        note(f"tallygate: the sandbox was stopped at its limit on {limit}")


def _input() -> bytes | None:
    """A file is copied, since whoever holds it open can open it again to write."""
    mode = os.fstat(0).st_mode
    return sys.stdin.buffer.read() if stat.S_ISREG(mode) else b"" if stat.S_ISDIR(mode) else None


def _pass_on(stream: TextIO, data: bytes) -> None:
    stream.buffer.write(data)
    stream.buffer.flush()


def _save(files: list[sandbox.File], folder: Path) -> None:
    """Nothing that is there is replaced, and no link that is there is followed."""
    for file in files:
        path = folder.resolve() / file.path
        if path.resolve() != path or path.exists():
            raise Refusal(
                f"{quoted(path, 200)} is already there, or is behind a link", hint="use a new folder"
            )
    for file in files:
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_bytes(file.data)
