"""A sandbox in Podman or Docker, under the OCI runtime that the profile names."""

import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from tallygate.config.sandbox import Container as Settings
from tallygate.core.errors import Refusal, quoted
from tallygate.core.ids import new_id
from tallygate.sandbox import layout, nobody, usage
from tallygate.sandbox.cell import Streams, required
from tallygate.sandbox.job import HOME, MB, WORKSPACE, Limit
from tallygate.sandbox.plan import Plan, scratch
from tallygate.sandbox.view import Mount

ENGINE_SECONDS = 30

# The engine keeps a container alive without its client. This waits on a pipe that only the gateway holds,
# so the container is removed however the gateway ends.
_REMOVER = 'read _; exec "$0" rm --force "$1"'


class Container:
    def __init__(self, settings: Settings, plan: Plan, streams: Streams, held: ExitStack) -> None:
        if plan.ports:
            raise Refusal("a container has no network", hint="use a profile without 'container'")
        self._plan = plan
        self.listeners: dict[int, socket.socket] = {}
        engine, name = required(settings.engine, settings.engine), new_id("tallygate")
        folder = scratch(held)
        self._folder = folder / "workspace"
        self._folder.mkdir()
        if os.geteuid() == 0:
            os.chown(self._folder, nobody.ID, nobody.ID)
        self.workspace = os.open(self._folder, os.O_DIRECTORY)
        held.callback(os.close, self.workspace)
        (folder / "empty").mkdir()
        (folder / "env").write_text("".join(map(_line, plan.env.items())))
        arguments = [engine, *_command(settings, plan, name, folder)]
        self._remover = held.enter_context(
            subprocess.Popen(
                ["/bin/sh", "-c", _REMOVER, engine, name],
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )
        self.child = subprocess.Popen(
            arguments,
            bufsize=0,
            start_new_session=True,
            stdin=streams.stdin,
            stdout=streams.stdout,
            stderr=streams.stderr,
        )

    def exceeded(self) -> Limit | None:
        """The engine holds the other limits, but has none for a folder of the host's."""
        size = 0
        with suppress(FileNotFoundError):
            for count, path in enumerate(self._folder.rglob("*")):
                size += path.lstat().st_size
                if size > self._plan.profile.disk_mb * MB or count > usage.MAX_FILES:
                    return Limit.DISK
        return None

    def send_signal(self, number: int) -> None:
        self.child.send_signal(number)

    def end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._remover.communicate(timeout=ENGINE_SECONDS)
        self._remover.kill()
        self.child.kill()


def _command(settings: Settings, plan: Plan, name: str, folder: Path) -> Iterator[str]:
    profile = plan.profile
    user, group = (os.geteuid(), os.getegid()) if os.geteuid() else (nobody.ID, nobody.ID)
    yield from ("run", "--rm", "--interactive", "--init", "--pull=never")
    yield from (f"--name={name}", "--log-driver=none")
    if settings.runtime:
        yield f"--runtime={settings.runtime}"
    if settings.engine == "podman" and os.geteuid():
        yield "--userns=keep-id"
    yield from ("--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges")
    yield from (f"--user={user}:{group}", f"--pids-limit={profile.processes}")
    yield from (f"--memory={profile.memory_mb}m", f"--memory-swap={profile.memory_mb}m")
    yield from (f"--ulimit=fsize={profile.disk_mb * MB}", f"--ulimit=nofile={layout.MAX_OPEN_FILES}")
    if plan.seconds is not None:
        yield f"--ulimit=cpu={profile.cpu_seconds}"
    yield from (f"--tmpfs={path}:size={profile.disk_mb}m,mode=1777" for path in (HOME, layout.TEMPORARY))
    yield f"--shm-size={profile.disk_mb}m"
    masks = (Mount(folder / "empty" if mask.is_dir() else Path(os.devnull), mask) for mask in plan.view.masks)
    for mount in (Mount(folder / "workspace", Path(WORKSPACE), True), *plan.view.mounts, *masks):
        if set(f"{mount.source}{mount.target}") & set(',"\n'):
            raise Refusal(f"a container cannot be given {quoted(mount.target)}, for a comma or quote in it")
        access = "" if mount.writable else ",readonly"
        yield f"--mount=type=bind,source={mount.source},target={mount.target}{access}"
    yield from (f"--env-file={folder / 'env'}", f"--workdir={plan.cwd}", "--entrypoint=")
    yield from (settings.image, *plan.command)


def _line(variable: tuple[str, str]) -> str:
    if "\n" in (line := "=".join(variable)):
        raise Refusal(f"a container cannot be given {quoted(variable[0])}, for a line break in it")
    return f"{line}\n"
