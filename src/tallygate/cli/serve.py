"""`tallygate serve`."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from tallygate import config
from tallygate.app import first_run, server
from tallygate.app.apply import apply, file_in_use, named_file
from tallygate.app.installation import Installation
from tallygate.app.reload import Reloader, browser_warning
from tallygate.cli.output import AsJson, note, print_json
from tallygate.config import Config
from tallygate.core.callers import SYSTEM
from tallygate.identity import NewKey
from tallygate.store import settings
from tallygate.telemetry import logs
from tallygate.telemetry.settings import scrape_token

DEFAULT_PORT = 8700


def serve(
    file: Annotated[
        Path | None, typer.Option("--config", help="Default: tallygate.yaml, or the last used.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes; one for each core is enough.")] = 1,
    log_format: Annotated[
        logs.Format | None,
        typer.Option(envvar="TALLYGATE_LOG_FORMAT", help="Default: text on a terminal, and otherwise json."),
    ] = None,
    access_log: Annotated[
        bool,
        typer.Option(
            "--access-log", envvar="TALLYGATE_ACCESS_LOG", help="Log every request, not only failures."
        ),
    ] = False,
    drain_delay: Annotated[
        int,
        typer.Option(
            min=0,
            max=600,
            envvar="TALLYGATE_DRAIN_DELAY",
            help="Seconds to go on after SIGTERM, with /readyz failing.",
        ),
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Apply the config file and run the gateway. The file is applied again whenever it changes."""
    scrape_token(os.environ)
    installation = Installation()
    # Started from the wrong folder, it must not take the lack of a file to mean that all tenants are gone.
    path = named_file(file) or file_in_use(installation)
    reloader = path and Reloader(installation, path, workers)
    wanted = config.load(path) if path else first_run.config_from(os.environ)
    # Before anything is applied: a second `serve` on a busy port must not change the first one's config.
    listener, url = server.listen(host, port)
    apply(installation, wanted, path)
    local_url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    with installation.database.transaction(SYSTEM) as tx:
        settings.put(tx, "url", local_url)
    key = first_run.first_key(installation)
    if as_json:
        print_json({"url": local_url, "home": str(installation.home.path), "key": key and key.key})
    else:
        typer.echo(_welcome((wanted.public_url or local_url).rstrip("/"), installation, path, wanted, key))
    if warning := browser_warning(wanted, workers):
        note(f"warning: {warning}")
    if reloader:
        reloader.start(wanted)
        signal.signal(signal.SIGHUP, lambda *_: reloader.request())
    usual = logs.Format.TEXT if sys.stderr.isatty() else logs.Format.JSON
    server.run(listener, url, workers, log_format or usual, log_all=access_log, delay=drain_delay)


def _welcome(
    url: str, installation: Installation, path: Path | None, wanted: Config, key: NewKey | None
) -> str:
    secret = key.key if key else "YOUR_KEY"
    lines = [
        f"Tallygate is at {url}, with its state in {installation.home.path}",
        f"The config is {path}, and is applied again when it changes."
        if path
        else "There is no config file.",
        "",
        "Paste into a client's shell. The key is shown only this once:"
        if key
        else "Make a key with `tallygate key create TENANT --scope gateway --scope mcp`, then paste:",
        "",
        f"  export OPENAI_BASE_URL={url}/v1 OPENAI_API_KEY={secret}",
        f"  export ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY={secret}",
        "",
        f"MCP clients use {url}/mcp with the same key as a bearer token.",
    ]
    if not wanted.models:
        lines.append(
            "No model is set up: export OPENAI_API_KEY or ANTHROPIC_API_KEY, or run `tallygate init`."
        )
    return "\n".join(lines)
