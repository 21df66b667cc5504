"""Gets a file's text. A parser runs in a process of its own, with limits and none of the environment."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

import msgspec

from tallygate.core.errors import Refusal
from tallygate.knowledge import formats
from tallygate.knowledge.formats import plain
from tallygate.knowledge.formats.content import MAX_MEMORY_BYTES, Content, Failure, Job

PARSE_SECONDS = 60
OCR_SECONDS = 600
_PASSED_ON = ("PATH", "PYTHONPATH", "TESSDATA_PREFIX")


async def extract(job: Job, data: bytes) -> Content:
    if job.format in ("text", "markdown"):
        return await asyncio.to_thread(lambda: plain.read(job, data).tidied())
    output = await _run(job, data)
    try:
        answer: Content | Failure = await asyncio.to_thread(
            msgspec.json.decode, output, type=Content | Failure
        )
    except msgspec.DecodeError:
        raise Refusal(
            f"the file is damaged, or needs over {MAX_MEMORY_BYTES // 2**20} MiB of memory to read",
            code="unreadable",
        ) from None
    if isinstance(answer, Failure):
        raise Refusal(answer.message, code=answer.code, hint=answer.hint)
    return answer


def seconds_for(kind: str, ocr: str | None) -> int:
    return OCR_SECONDS if ocr and kind in ("pdf", "image") else PARSE_SECONDS


async def _run(job: Job, data: bytes) -> bytes:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", formats.__name__, msgspec.json.encode(job)),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env={**environment, "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(job.seconds):
            return (await process.communicate(data))[0]
    except TimeoutError:
        raise Refusal(
            f"reading the file took over {job.seconds:g} s", code="unreadable", hint="split it"
        ) from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
