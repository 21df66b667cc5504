"""Gets a file's text. Only plain text is read in the gateway's own process."""

import asyncio

import msgspec

from tallygate.core.errors import Refusal
from tallygate.knowledge.formats import plain
from tallygate.knowledge.formats.content import MAX_MEMORY_BYTES, Content, Failure, Job, unreadable

PARSE_SECONDS = 60
OCR_SECONDS = 600


async def extract(job: Job, data: bytes) -> Content:
    if job.format in ("text", "markdown"):
        return await asyncio.to_thread(lambda: plain.read(job, data).tidied())
    from tallygate.knowledge import parser

    try:
        output = await parser.run(job, data)
    except TimeoutError:
        raise unreadable(f"reading the file took over {job.seconds:g} s", "split it") from None
    try:
        answer: Content | Failure = await asyncio.to_thread(
            msgspec.json.decode, output, type=Content | Failure
        )
    except msgspec.DecodeError:
        megabytes = MAX_MEMORY_BYTES // 2**20
        raise unreadable(f"the file is damaged, or needs over {megabytes} MiB of memory to read") from None
    if isinstance(answer, Failure):
        raise Refusal(answer.message, code=answer.code, hint=answer.hint)
    return answer


def seconds_for(kind: str, ocr: str | None) -> int:
    return OCR_SECONDS if ocr and kind in ("pdf", "image") else PARSE_SECONDS
