"""`tallygate database backup`, `restore` and `move`."""

from pathlib import Path
from typing import Annotated

import typer

from tallygate.app import backup as backups
from tallygate.cli.audit import installed
from tallygate.cli.output import AsJson, note, print_json, visible
from tallygate.cli.store import is_installed
from tallygate.core.errors import Refusal
from tallygate.store import Home


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], as_json: AsJson = False) -> None:
    """Copy the database as it is at one moment, and verify the copy. The gateway can go on serving."""
    if not file.parent.is_dir():
        raise Refusal(f"there is no folder {file.parent}")
    installation = installed()
    advice = f"Keep a copy of {installation.secrets.folder} too, in another place."
    _report(backups.back_up(installation, file), advice, as_json)


def restore(
    file: Annotated[Path, typer.Argument(help="What `database backup` wrote, from either kind of database.")],
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Even if checkpoints were signed after the backup.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty database from a backup, if its chains verify. On PostgreSQL, run it as the owner."""
    if not is_installed(home := Home.find()):
        raise Refusal(f"there are no secrets in {home.path}", hint="put the folder secrets/ back first")
    advice = "Whatever was revoked, stopped, spent or erased since the backup has to be done again."
    _report(backups.restore(home, file, home.database_url(), accept_loss=accept_loss), advice, as_json)


def move(
    url: Annotated[
        str,
        typer.Argument(envvar="TALLYGATE_TARGET_URL", help="Of an empty PostgreSQL database, as its owner."),
    ],
    as_json: AsJson = False,
) -> None:
    """Copy a stopped gateway's SQLite database to PostgreSQL. The SQLite file stays as it is."""
    if not url.startswith(("postgres:", "postgresql:", "postgresql+")):
        raise Refusal("the target is not PostgreSQL", hint="write postgresql://USER:PASSWORD@HOST/NAME")
    _report(backups.move(installed(), url), "Now set TALLYGATE_DATABASE_URL, and start the gateway.", as_json)


def _report(copied: backups.Copied, advice: str, as_json: bool) -> None:
    bad = [verdict for verdict in copied.chains if not verdict.ok]
    if as_json:
        print_json({"ok": not bad, "rows": copied.rows, "chains": copied.chains, "lost": copied.lost})
    else:
        sound = f"{len(copied.chains) - len(bad)} of {len(copied.chains)} audit chains verify"
        typer.echo(f"Copied {sum(copied.rows.values()):,} rows, and {sound}.")
        note(advice)
    for verdict in bad:
        note(visible(f"error: record {verdict.first_bad} of {verdict.tenant} is bad: {verdict.problem}"))
    raise typer.Exit(int(bool(bad)))
