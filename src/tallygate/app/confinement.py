"""Gives stdio servers the deployment's sandbox settings, and puts their connections on the record."""

from collections.abc import Awaitable, Callable
from functools import partial

from tallygate import audit, sandbox
from tallygate.app.installation import Installation
from tallygate.app.registry import in_force
from tallygate.config.sandbox import Sandbox
from tallygate.core.callers import GATEWAY
from tallygate.store import Writer
from tallygate.upstreams import Target
from tallygate.upstreams.mcp.launching import Launcher, Setting


def settings_of(installation: Installation, *, for_command: bool) -> Callable[[], Awaitable[Sandbox]]:
    async def settings() -> Sandbox:
        find = partial(in_force, installation, section="sandbox", for_command=for_command)
        return (await installation.database.read(find)).sandbox

    return settings


def launcher(
    installation: Installation, writer: Writer, refusals: audit.Refusals, *, for_command: bool = False
) -> Launcher:
    settings = settings_of(installation, for_command=for_command)

    async def setting(target: Target) -> Setting:
        # A process outlasts its calls, so its connections are no caller's.
        witness: sandbox.Witness = sandbox.Audited(
            writer, refusals, installation.secrets, target.tenant, GATEWAY, target.name
        )
        if target.attempts is not None:
            witness = sandbox.Noting(witness, target.attempts)
        return Setting(await settings(), await installation.database.read(sandbox.config_file), witness)

    return Launcher(setting)
