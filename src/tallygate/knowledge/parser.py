"""Runs the parser's process: in a sandbox where there is one, and always with limits and no secrets."""

import asyncio
import math
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

import msgspec

import tallygate
from tallygate import sandbox
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import DEFAULT, Profile, Sandbox
from tallygate.core.errors import NotFound, Refusal
from tallygate.knowledge import formats
from tallygate.knowledge.formats.content import MAX_MEMORY_BYTES, Job
from tallygate.sandbox import programs

#: The longest text, with every character escaped, fits.
MAX_OUTPUT_MB = 64
TRIAL_SECONDS = 30

_PYTHON = (sys.executable, "-P")
_PASSED_ON = ("PATH", "PYTHONPATH", "TESSDATA_PREFIX")
#: Once the parser has started in a sandbox, no file is read outside one.
_proven = False


async def run(job: Job, data: bytes) -> bytes:
    """What it printed. Raises `TimeoutError`."""
    command = [*_PYTHON, "-m", formats.__name__, msgspec.json.encode(job).decode()]
    sandboxed = await has_sandbox()
    async with asyncio.timeout(job.seconds):
        if not sandboxed:
            return await _unconfined(command, data)
        done = await confined(command, job.seconds, data)
    if done.limit in (sandbox.Limit.TIME, sandbox.Limit.CPU):
        raise TimeoutError
    return done.stdout


async def has_sandbox() -> bool:
    """No file has a part in the trial, so none can make it fail."""
    global _proven
    if not _proven:
        with suppress(Refusal):
            trial = await confined([*_PYTHON, "-c", f"import {Job.__module__}"], TRIAL_SECONDS, b"")
            _proven |= trial.status == 0
    return _proven


async def confined(command: list[str], seconds: float, data: bytes) -> sandbox.Finished:
    """The operator's profiles are for foreign code, and may grant files or a network. This has its own."""
    profile = Profile(
        timeout=seconds,
        cpu_seconds=math.ceil(seconds),
        memory_mb=MAX_MEMORY_BYTES >> 20,
        output_mb=MAX_OUTPUT_MB,
    )
    permissions = Permissions(filesystem=Filesystem(read=_installation()))
    job = sandbox.Job(command, permissions=permissions, env=_environment(), outputs=(), from_host=True)
    return await sandbox.run(Sandbox(profiles={DEFAULT: profile}), job, data)


async def _unconfined(command: list[str], data: bytes) -> bytes:
    process = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=_environment(), start_new_session=True
    )
    try:
        return (await process.communicate(data))[0]
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def _environment() -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    return {**passed, "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}


def _installation() -> list[str]:
    """What `from_host` does not find: this package, a venv's Python, and Tesseract with its data."""
    paths: list[str | Path | None] = [
        *tallygate.__path__,
        Path(sys.base_prefix, sys.platlibdir),
        os.environ.get("TESSDATA_PREFIX"),
    ]
    paths += os.environ.get("PYTHONPATH", "").split(os.pathsep)
    with suppress(NotFound):
        tesseract = programs.find("tesseract")
        paths += (*tesseract.files, tesseract.path.resolve().parent.parent / "share/tessdata")
    return [str(path) for path in paths if path and Path(path).exists()]
