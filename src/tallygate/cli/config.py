"""`tallygate init` and `tallygate config`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from tallygate.app import first_run
from tallygate.app.apply import DEFAULT_FILE, named_file
from tallygate.cli.output import AlwaysJson, AsJson, print_json
from tallygate.config import Config, ConfigError
from tallygate.config.document import Document
from tallygate.config.loader import validate
from tallygate.core.errors import Conflict, NotFound

group = typer.Typer()

File = Annotated[Path | None, typer.Argument(help="Default: tallygate.yaml.")]
FileOption = Annotated[Path | None, typer.Option("--config", help="The same, as `serve` takes it.")]


def init(file: File = None, as_json: AsJson = False) -> None:
    """Write a first config file, which does what `serve` does without one."""
    path = file or DEFAULT_FILE
    try:
        with path.open("xb") as new:
            new.write(first_run.first_file().encode())
    except FileExistsError:
        raise Conflict(f"{path} is already there", hint="edit it, or name another file") from None
    if as_json:
        print_json({"file": str(path)})
    else:
        typer.echo(f"Wrote {path}. Edit it, and start `tallygate serve`, or restart one that is running.")


@group.command()
def check(file: File = None, option: FileOption = None, as_json: AsJson = False) -> None:
    """Report each mistake with its line. It reads the environment as `serve` would, and changes nothing."""
    path = named_file(file or option)
    if path is None:
        raise NotFound(f"there is no {DEFAULT_FILE} here", hint="name a file, or run: tallygate init")
    config = checked_file(path)
    if as_json:
        print_json({"ok": True, "file": str(path), "models": [*config.models], "tenants": [*config.tenants]})
    else:
        typer.echo(f"{path} is valid. Models: {len(config.models)}. Tenants: {len(config.tenants)}.")


@group.command()
def schema(_as_json: AlwaysJson = False) -> None:
    """Print the JSON Schema of the config file, for an editor."""
    print_json({"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()})


def checked_file(path: Path) -> Config:
    from tallygate import models
    from tallygate.app import policy_files

    document = Document(path, os.environ)
    config = validate(document, Config)
    problems = [
        document.problem(("models", name), what, hint) for name, what, hint in models.problems(config)
    ]
    if problems := problems + policy_files.check(document, config):
        raise ConfigError(problems)
    return config
