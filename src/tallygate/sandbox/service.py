"""Runs a job to its end, or starts one that stays."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial

from msgspec import Struct

from tallygate.config.sandbox import DEFAULT, Profile, Sandbox
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.egress import Egress
from tallygate.sandbox import outputs, ports
from tallygate.sandbox.cell import ATTACHED, Streams
from tallygate.sandbox.domains import Domains
from tallygate.sandbox.job import MB, Job, Limit, NoSandbox
from tallygate.sandbox.outputs import File, Withheld
from tallygate.sandbox.plan import PROXY_PORT
from tallygate.sandbox.printing import Sink, drain
from tallygate.sandbox.process import Process
from tallygate.sandbox.proxy import Proxy

KILLED = 128 + signal.SIGKILL


class Finished(Struct, frozen=True):
    """All of it is untrusted."""

    #: As a shell would give it: 127 for no such program, 128 + N after signal N.
    status: int
    stdout: bytes
    stderr: bytes
    limit: Limit | None
    files: list[File]
    withheld: list[Withheld]

    def summary(self) -> Json:
        """All but the files' content."""
        return {
            "status": self.status,
            "stdout": self.stdout.decode(errors="replace"),
            "stderr": self.stderr.decode(errors="replace"),
            "limit": self.limit,
            "files": [file.summary() for file in self.files],
            "withheld": [{"path": each.path, "reason": each.reason} for each in self.withheld],
        }


async def run(
    settings: Sandbox,
    job: Job,
    stdin: bytes | None = b"",
    *,
    sinks: tuple[Sink, Sink] | None = None,
    egress: Egress | None = None,
) -> Finished:
    """With None it reads the caller's own input. `sinks` get its output and errors as they come."""
    profile = settings.profile(job.profile)
    seconds = min(profile.timeout, job.timeout or profile.timeout)
    stdout, stderr = bytearray(), bytearray()
    with ExitStack() as stack:
        streams = Streams(stdin=None if stdin is None else _holding(stack, stdin))
        process = await _start(job, profile, streams, seconds, egress)
    async with process:
        await drain(process, sinks or (stdout.extend, stderr.extend), profile.output_mb * MB)
        status = await process.wait()
        taken = await outputs.collect(process.cell.workspace, job.outputs, profile.outputs, settings.clamd)
    # It may have ended by itself just before it could be stopped, with its output cut.
    status = status or (KILLED if process.limit else 0)
    return Finished(status, bytes(stdout), bytes(stderr), process.limit, *taken)


async def start(
    settings: Sandbox, job: Job, *, attached: bool = False, egress: Egress | None = None
) -> Process:
    """With no limit on time. An `attached` one has the caller's terminal in place of pipes. Close it."""
    return await _start(job, settings.profile(job.profile), ATTACHED if attached else Streams(), None, egress)


async def why_unavailable(settings: Sandbox, profile: str = DEFAULT) -> Refusal | None:
    """Finds out by running one. The answer has a message, and often a hint."""
    try:
        done = await run(settings, Job(["true"], profile=profile, outputs=()))
    except Refusal as refusal:
        return refusal
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return NoSandbox(f"a trial command failed with status {done.status}: {said}") if done.status else None


async def _start(
    job: Job, profile: Profile, streams: Streams, seconds: float | None, egress: Egress | None
) -> Process:
    domains = Domains([*profile.network, *job.permissions.network])
    process = Process()
    try:
        await process.begin(job, profile, streams, seconds)
        if egress is None:
            process.services.push_async_callback((egress := Egress()).close)
        handlers: dict[int, ports.Handler] = {PROXY_PORT: Proxy(domains, profile, job.witness, egress).serve}
        handlers |= {port: partial(ports.forward, egress, address) for port, address in job.forwards.items()}
        for port, listener in process.cell.listeners.items():
            await process.services.enter_async_context(ports.serving(listener, handlers[port]))
    except BaseException:
        await process.close()
        raise
    return process


def _holding(stack: ExitStack, content: bytes) -> int:
    if not content:
        return subprocess.DEVNULL
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    os.pwrite(file.fileno(), content, 0)
    os.fchmod(file.fileno(), 0o444)
    return file.fileno()
