"""Imports one command or group, and none of the others."""

from importlib import import_module
from typing import Any

import typer

from tallygate.cli.tree.catalog import COMMANDS, SHORTCUTS
from tallygate.cli.tree.table import HELP


def application(path: str) -> typer.Typer:
    """One that can run the command at `path`."""
    name, _, rest = path.partition(" ")
    target, summary = COMMANDS[name]
    if path in SHORTCUTS:
        command = typer.Typer()
        command.command(rest)(_imported(SHORTCUTS[path]))
    else:
        command = _imported(target)
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": list(HELP)},
        # Without one, a lone command would be run with no name.
        callback=lambda: None,
    )
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name, help=summary)
    else:
        app.command(name)(command)
    return app


def _imported(target: str) -> Any:
    module, _, attribute = target.partition(":")
    return getattr(import_module(f"tallygate.cli.{module}"), attribute)
