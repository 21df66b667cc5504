"""`tallygate connect`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli import address
from tallygate.cli.output import AsJson, note, print_json, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.clients import connecting
from tallygate.clients.connecting import KEY, Client
from tallygate.clients.files import Edit


def connect(
    client: Annotated[Client, typer.Argument(help="Whose settings.")],
    write: Annotated[bool, typer.Option("--write", help="Change the client's file, after a backup.")] = False,
    file: Annotated[Path | None, typer.Option(help="Its MCP settings, if not in the usual place.")] = None,
    models: Annotated[bool, typer.Option("--models", help="Send its model calls here too.")] = False,
    server: address.OneServer = None,
    url: address.Url = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Print or write the settings that point a client at this gateway.

    The client takes its key from TALLYGATE_KEY. Claude Desktop cannot, so the key is written to its file.
    """
    base = address.gateway_url(url)
    holds_key = client is Client.CLAUDE_DESKTOP
    tools = connecting.for_tools(
        client, base, server, address.required_key() if holds_key and write else "YOUR_KEY"
    )
    settings = [*(connecting.for_models(client, base) if models else ()), tools]
    settings = [replace(one, file=file) if file and one.file == tools.file else one for one in settings]
    edits = connecting.edits(settings, from_blank=not write)
    results = _write(edits, private=holds_key, yes=yes, as_json=as_json) if write else _show(edits, as_json)
    if as_json:
        print_json({"client": client, "url": base, "files": results})
    elif not holds_key:
        note(f"Start {client} with {KEY} set to a key that has the scope mcp{' and gateway' * models}.")


def _show(edits: list[Edit], as_json: bool) -> list[object]:
    for edit in () if as_json else edits:
        note(f"For {edit.path}, where --write puts it:")
        typer.echo(edit.text, nl=False)
    return [{"file": str(edit.path), "text": edit.text} for edit in edits]


def _write(edits: list[Edit], *, private: bool, yes: bool, as_json: bool) -> list[object]:
    changes = [edit for edit in edits if edit.changes_anything]
    if not changes:
        note("The client has these settings already.")
        return []
    for line in (line for edit in changes for line in edit.diff()):
        typer.echo(visible(line.expandtabs(4)), err=as_json)
    confirm("Write this?", yes=yes)
    results: list[object] = []
    for edit in changes:
        backup = edit.back_up()
        edit.write(private=private)
        note(f"Wrote {edit.path}." + (f" The old one is {backup}." if backup else ""))
        results.append({"file": str(edit.path), "backup": backup and str(backup), "diff": edit.diff()})
    return results
