"""The guard reads one text at a time, and an agent may cut an artifact anywhere, also through a secret.

A seam is where one text of an artifact ends and the next begins. It moves only if it runs through a finding.
"""

import asyncio
from bisect import bisect_right
from collections.abc import AsyncGenerator, Sequence
from itertools import accumulate, pairwise

import msgspec

from tallygate.core.tasks import cancel_and_wait
from tallygate.guard.screen import Check
from tallygate.upstreams.a2a.protocol import Event, Part

#: A chunk whose end could begin a finding waits so long for the next, and so much may wait.
MAX_WAIT_SECONDS = 2.0
MAX_HELD_BYTES = 256 * 2**10


async def mended(events: AsyncGenerator[Event], checks: Sequence[Check]) -> AsyncGenerator[Event]:
    """The same events in the same order, with each finding whole in one text."""
    try:
        event = await anext(events, None)
        while event:
            held, size, open_end = [event], 0, _open_end(b"", event, checks)
            coming = None
            try:
                while open_end and size < MAX_HELD_BYTES:
                    coming = asyncio.ensure_future(anext(events, None))
                    await asyncio.wait([coming], timeout=MAX_WAIT_SECONDS)
                    chunk = coming.result() if coming.done() and not coming.exception() else None
                    if not (chunk and _continues(event, chunk)):
                        break
                    held.append(chunk)
                    size += len(msgspec.json.encode(chunk))
                    coming, open_end = None, _open_end(open_end, chunk, checks)
                for parts in _artifacts(held):
                    mend(parts, checks)
                for each in held:
                    yield each
                event = await (coming or anext(events, None))
            finally:
                # The stream can be closed only once nothing is reading it.
                if coming:
                    await cancel_and_wait(coming)
    finally:
        await events.aclose()


def mend(parts: Sequence[Part], checks: Sequence[Check]) -> None:
    """Moves the rest of each finding into the text in which it begins."""
    texts = [(part, part.text.encode()) for part in parts if isinstance(part.text, str)]
    if len(texts) < 2:
        return
    whole = b"".join(text for _, text in texts)
    seams = [0, *accumulate(len(text) for _, text in texts)]
    for spot in [spot for check in checks for spot in check.finder.find(whole)]:
        first = last = bisect_right(seams, spot.lead)
        while seams[last] < spot.end and not _begins_anew(whole[seams[last] : seams[last + 1]], checks):
            last += 1
        seams[first:last] = [min(spot.end, seams[last])] * (last - first)
    for (part, _), (start, end) in zip(texts, pairwise(seams), strict=True):
        part.text = whole[start:end].decode()


def _begins_anew(text: bytes, checks: Sequence[Check]) -> bool:
    """Of two keys in a row, the first must not take the prefix that gives the second away."""
    return any(spot.lead == 0 for check in checks for spot in check.finder.find(text))


def _artifacts(held: Sequence[Event]) -> list[list[Part]]:
    if task := held[0].task:
        return [artifact.parts for artifact in task.artifacts]
    return [[part for event in held for part in event.parts]]


def _continues(first: Event, event: Event) -> bool:
    begun, update = first.artifact_update, event.artifact_update
    return bool(
        begun and update and update.append and update.artifact.artifact_id == begun.artifact.artifact_id
    )


def _open_end(before: bytes, event: Event, checks: Sequence[Check]) -> bytes:
    """The end of an artifact's text that the next chunk could make into a finding."""
    if not event.artifact_update or event.artifact_update.last_chunk:
        return b""
    text = before + b"".join(part.text.encode() for part in event.parts if isinstance(part.text, str))
    return text[min(check.finder.unfinished(text) for check in checks) :]
