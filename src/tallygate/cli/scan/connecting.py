"""Reads servers' definitions, after showing exactly what that will start and reach."""

import asyncio
import json
import os
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from tallygate.app.credentials import broker_for
from tallygate.app.installation import Installation
from tallygate.cli.output import note, visible, working
from tallygate.cli.questions import confirm
from tallygate.cli.scan.declarations import Declared
from tallygate.cli.scan.sources import Offer, Source
from tallygate.clients.variables import referenced
from tallygate.config.document import expanded
from tallygate.config.loader import checked
from tallygate.config.servers import Server
from tallygate.core import secrecy
from tallygate.core.errors import Refusal
from tallygate.core.findings import Finding, Severity, verdict
from tallygate.egress import Egress, Reach
from tallygate.store import Home
from tallygate.upstreams.mcp import read_definitions
from tallygate.upstreams.target import Target


def read_servers(sources: list[Source], *, yes: bool) -> None:
    """Adds to each source what its servers offer, or a finding for one that could not be read."""
    planned = []
    for source in sources:
        for server in source.servers:
            try:
                planned.append((source, server, _spec(source, server)))
            except Refusal as refusal:
                source.findings.append(_not_read(server, refusal))
    if not planned:
        return
    for _, server, _ in planned:
        note(visible(f"{server.place}: {_description(server)}"))
    confirm("Start and reach these, with your own rights?", yes=yes)
    # The client's broker needs keys, and those of the user's own gateway are left alone.
    with TemporaryDirectory(prefix="tallygate-scan-") as folder, working("Reading the servers"):
        asyncio.run(_read(planned, Installation(Home(Path(folder)), f"sqlite:///{folder}/scan.db")))


async def _read(planned: list[tuple[Source, Declared, Server]], installation: Installation) -> None:
    egress = Egress()
    broker = broker_for(installation, egress)
    try:
        for source, server, spec in planned:
            target = Target("scan", server.place, spec, Reach(anywhere=True))
            try:
                (definitions,) = await read_definitions(target, egress, broker)
            except Refusal as refusal:
                source.findings.append(_not_read(server, refusal))
            else:
                source.offers.append(Offer(definitions, server))
    finally:
        await egress.close()


def _spec(source: Source, server: Declared) -> Server:
    if verdict(finding for finding in source.findings if finding.place == server.place) == "block":
        raise Refusal("its command is not safe to start")
    settings = _filled(server.settings())
    if "auth" in settings or "tenants" in settings:
        raise Refusal("it needs the gateway's credentials or tenants", hint="use `tallygate server approve`")
    spec = checked(Server, settings)
    folder = source.path.absolute().parent / (spec.cwd or "")
    return spec.model_copy(update={"cwd": str(folder)}) if spec.command else spec


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _filled(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_filled, value))
    return expanded(value, os.environ, _unset) if isinstance(value, str) else value


def _unset(name: str) -> NoReturn:
    raise Refusal(f"the environment variable {name} is not set")


def _description(server: Declared) -> str:
    """Nothing in the command is cut or masked, since that could hide what it does."""
    settings = server.settings()
    words = [settings["command"], *(settings.get("args") or ())] if settings.get("command") else []
    env = [
        f"{name}={'***' if secrecy.is_secret_name(name) else shlex.quote(value)}"
        for name, value in (settings.get("env") or {}).items()
    ]
    what = " ".join([*env, shlex.join(words)]) if words else settings["url"]
    folder = f" (in {settings['cwd']})" if settings.get("cwd") else ""
    given = ", ".join(sorted(referenced(json.dumps(settings))))
    return what + folder + (f" (it is given your {given})" if given else "")


def _not_read(server: Declared, refusal: Refusal) -> Finding:
    return Finding(
        "not_read", Severity.REVIEW, server.place, f"its tools were not read: {refusal}", server.line
    )
