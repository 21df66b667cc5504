"""A server's process, which cannot outlive the gateway."""

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

from tallygate import sandbox
from tallygate.config.servers import Server
from tallygate.core.errors import quoted
from tallygate.egress import Unreachable

#: All that a server gets of the gateway's own environment.
INHERITED = ("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER")
#: How long a server gets to leave once its input is closed, and then once it is told to.
EXIT_SECONDS = 0.5
TERMINATE_SECONDS = 2

# The keeper leads the server's process group and waits on a pipe that only the gateway holds. However
# the gateway dies, the pipe closes. While the keeper lives, the group's id cannot be given to another.
_KEEPER = f"trap '' TERM HUP; read _; kill -s TERM 0; sleep {TERMINATE_SECONDS}; kill -s KILL 0"


class Unconfined:
    def __init__(self, spec: Server) -> None:
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER],
            env={"PATH": os.defpath},
            stdin=pipe,
            stdout=nothing,
            stderr=nothing,
            process_group=0,
        )
        try:
            self.child = subprocess.Popen(
                [spec.command or "", *spec.args],
                env=inherited | spec.env,
                cwd=spec.cwd,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                process_group=self._keeper.pid,
            )
        except (OSError, ValueError) as error:
            self._kill()
            subject = quoted(getattr(error, "filename", None) or spec.command)
            cause = f"{subject}: {getattr(error, 'strerror', error)}"
            raise Unreachable("the server could not be started", hint=cause) from None

    async def stop(self) -> None:
        """Ends the server, whose input is already closed, and everything that it started."""
        try:
            await _ask_to_leave(self.child.poll, self._signal)
        finally:
            self._kill()
            self.child.kill()
        await _exit(self.child.poll, TERMINATE_SECONDS)

    async def release(self) -> None:
        """It holds nothing but its pipes."""

    def _kill(self) -> None:
        self._signal(signal.SIGKILL)
        self._keeper.communicate()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, number)


class Confined:
    def __init__(self, child: sandbox.Process) -> None:
        self.child = child

    async def stop(self) -> None:
        await _ask_to_leave(self.child.poll, self.child.send_signal)

    async def release(self) -> None:
        """Kills what is left and closes its pipes, so nothing may be watching those."""
        await self.child.close()


Process = Unconfined | Confined


async def _ask_to_leave(poll: Callable[[], int | None], send: Callable[[int], None]) -> None:
    await _exit(poll, EXIT_SECONDS)
    send(signal.SIGTERM)
    await _exit(poll, TERMINATE_SECONDS)


async def _exit(poll: Callable[[], int | None], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while poll() is None and time.monotonic() < deadline:  # noqa: ASYNC110 - waiting takes a thread
        await asyncio.sleep(0.02)
