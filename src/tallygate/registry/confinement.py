"""The sandbox tests of a server's review: how it would be confined, and what it reached for when read."""

from collections.abc import Iterator
from dataclasses import replace

from tallygate import sandbox
from tallygate.config.sandbox import Sandbox
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.registry.readings import Reader
from tallygate.registry.records import Server
from tallygate.upstreams.mcp import needs

PLACE = "manifest/permissions"


async def findings(server: Server, settings: Sandbox, read: Reader) -> list[Finding]:
    spec = server.spec
    permissions = spec.manifest.permissions if spec.manifest else None
    if permissions is None:
        message = (
            "its manifest declares no permissions, so it runs unsandboxed, with the gateway's own rights. "
            f"To confine it, start from `manifest: {{permissions: {needs.draft(spec)}}}`"
        )
        return [Finding("unsandboxed", Severity.NOTE, PLACE, message)]
    if why := await sandbox.why_unavailable(settings, settings.servers.profile):
        message = f"this machine has no sandbox, so here nothing holds it to its permissions: {why.message}"
        return [Finding("sandbox_unavailable", Severity.REVIEW, PLACE, message)]
    attempts: dict[str, str | None] = {}
    await read(replace(server.under_review(), attempts=attempts), 1)
    withheld = [name for name in needs.variables(spec) if name not in permissions.secrets]
    return [*_connections(attempts), *map(_withheld, withheld)]


def _connections(attempts: dict[str, str | None]) -> Iterator[Finding]:
    for host, code in attempts.items():
        if code:
            message = f"before any call, it tried to reach {quoted(host)}, and was refused ({code})"
            yield Finding("connection_refused", Severity.REVIEW, f"{PLACE}/network", message)
        else:
            message = f"before any call, it connected to {quoted(host)}"
            yield Finding("connection_made", Severity.NOTE, f"{PLACE}/network", message)


def _withheld(name: str) -> Finding:
    message = f"{quoted(name)} is in its 'env' but is not listed here, so it does not get it"
    return Finding("variable_withheld", Severity.NOTE, f"{PLACE}/secrets", message)
