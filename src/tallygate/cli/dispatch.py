"""Runs one command, and words its failure."""

import sys

import typer

from tallygate.cli import mode
from tallygate.cli.output import fail, note
from tallygate.cli.tree import table
from tallygate.cli.tree.catalog import COMMANDS, NO_GATEWAY, REMOTE, is_among, reason_to_stay
from tallygate.cli.tree.loading import application
from tallygate.cli.tree.table import Command, Line
from tallygate.core.errors import Refusal, did_you_mean, quoted

#: The exit status of a command line that makes no sense. That of a refusal is 1.
MISUSE = 2


def run(command: Command, line: Line) -> None:
    words = [*command.path.split(), *table.with_tenant_in_place(command, line)]
    if words[0] not in COMMANDS:
        hint = did_you_mean(words[0], COMMANDS) or "its name comes first; see: tallygate --help"
        fail(Refusal(f"there is no command {quoted(words[0])}", code="usage", hint=hint), MISUSE)
    try:
        _check_mode(command.path or words[0])
        app = application(command.path or words[0])
        sys.exit(app(words, prog_name="tallygate", standalone_mode=False) or 0)
    except typer.TyperException as mistake:
        hint = f"see: tallygate {command.path} --help" + "".join(f"\nlike: {e}" for e in command.examples[:1])
        fail(Refusal(mistake.format_message(), code="usage", hint=hint), MISUSE)
    except typer.Abort:
        fail(Refusal("nothing was changed", code="not_confirmed"))
    except Refusal as refusal:
        fail(refusal)
    except UnicodeEncodeError:
        fail(Refusal("an argument is not valid UTF-8"))
    except OSError as error:
        fail(
            Refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error), code="os_error")
        )


def _check_mode(path: str) -> None:
    if reason := reason_to_stay(path):
        mode.require_local(f"`tallygate {path}`", reason)
    if reason or is_among(path, REMOTE):
        mode.warn_if_meant_for_elsewhere()
    elif mode.is_remote() and is_among(path, NO_GATEWAY):
        note(f"note: `tallygate {path}` runs on this machine, and does not use the gateway at TALLYGATE_URL.")
