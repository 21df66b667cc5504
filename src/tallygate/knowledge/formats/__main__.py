"""The parser's process: a `Job` as its argument, the file on standard input, and JSON on standard output."""

import math
import os
import resource
import sys
from importlib import import_module

import msgspec

from tallygate.core.errors import Refusal, how_to_install
from tallygate.knowledge.formats.content import MAX_MEMORY_BYTES, Content, Failure, Job

_MODULES = {"html": "html", "pdf": "pdf", "docx": "word", "image": "ocr"}


def _limit(job: Job) -> None:
    """The limit on processor time also ends a parser whose gateway has died."""
    limits = {resource.RLIMIT_CPU: math.ceil(job.seconds), resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        limits[resource.RLIMIT_AS] = MAX_MEMORY_BYTES
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))
    os.nice(5)


def _answer(job: Job, data: bytes) -> Content | Failure:
    try:
        content: Content = import_module(f"{__package__}.{_MODULES[job.format]}").read(job, data)
        return content.tidied()
    except ModuleNotFoundError:
        hint = how_to_install("documents")
        return Failure(f"reading {job.format.upper()} needs its parser", "missing_extra", hint)
    except Refusal as refusal:
        return Failure(refusal.message, refusal.code, refusal.hint)


if __name__ == "__main__":
    _job = msgspec.json.decode(sys.argv[1], type=Job)
    _limit(_job)
    sys.stdout.buffer.write(msgspec.json.encode(_answer(_job, sys.stdin.buffer.read())))
