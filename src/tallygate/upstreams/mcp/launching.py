"""Starts a server's program: in the sandbox if it has permissions, and otherwise as the gateway's user."""

import logging
import os
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tallygate import sandbox
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import Sandbox
from tallygate.core.errors import Forbidden, Refusal
from tallygate.egress import Unreachable
from tallygate.sandbox import Witness
from tallygate.store import Home
from tallygate.upstreams.mcp.needs import draft
from tallygate.upstreams.mcp.process import Confined, Process, Unconfined
from tallygate.upstreams.target import Target

log = logging.getLogger("tallygate")

Launch = Callable[[Target], Awaitable[Process]]


@dataclass(frozen=True)
class Setting:
    """What the deployment adds to one server's permissions."""

    sandbox: Sandbox
    hidden: Sequence[Path]
    witness: Witness


async def _no_deployment(_: Target) -> Setting:
    return Setting(Sandbox(), (), Witness())


class Launcher:
    def __init__(self, setting: Callable[[Target], Awaitable[Setting]] = _no_deployment) -> None:
        self._setting = setting
        self._has_confined = False

    async def __call__(self, target: Target) -> Process:
        setting, spec, permissions = await self._setting(target), target.spec, target.permissions
        if permissions is None:
            if setting.sandbox.servers.require:
                raise Forbidden(
                    "every server must run in the sandbox here, and this one has no permissions",
                    code="sandbox_required",
                    hint=f"declare and approve them, as in `manifest: {{permissions: {draft(spec)}}}`",
                )
            return Unconfined(spec)
        try:
            process = await sandbox.start(setting.sandbox, _job(target, permissions, setting))
        except Refusal as refusal:
            if not await self._may_do_without(setting.sandbox, refusal):
                raise Unreachable("the server could not be started", hint=str(refusal)) from None
            log.warning("server %s/%s runs unsandboxed: %s", target.tenant, target.name, refusal)
            env = {name: value for name, value in spec.env.items() if name in permissions.secrets}
            return Unconfined(spec.model_copy(update={"env": env}))
        self._has_confined = True
        return Confined(process)

    async def _may_do_without(self, settings: Sandbox, refusal: Refusal) -> bool:
        """Only on a machine with no sandbox at all: a server must not get out by making its own one fail."""
        rules = settings.servers
        if self._has_confined or rules.require or not isinstance(refusal, sandbox.NoSandbox):
            return False
        return not settings.profile(rules.profile).container and bool(
            await sandbox.why_unavailable(Sandbox())
        )


def _job(target: Target, permissions: Permissions, setting: Setting) -> sandbox.Job:
    spec = target.spec
    folder, command = Path(os.path.realpath(spec.cwd or ".")), spec.command or ""
    program = str(folder / command) if "/" in command else shutil.which(command, path=spec.env.get("PATH"))
    paths = {
        use: [str(folder / os.path.expanduser(path)) for path in listed]  # noqa: PTH111 - it does not raise
        for use, listed in permissions.filesystem
    }
    return sandbox.Job(
        [program or command, *spec.args],
        permissions=permissions.model_copy(update={"filesystem": Filesystem(**paths)}),
        profile=setting.sandbox.servers.profile,
        secrets=spec.env,
        # A shared server's own folder is in the gateway's home, which no sandbox sees.
        cwd=sandbox.WORKSPACE if folder.is_relative_to(Home.find().path.resolve()) else str(folder),
        from_host=True,
        hidden=setting.hidden,
        witness=setting.witness,
    )
