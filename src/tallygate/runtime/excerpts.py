"""Takes the text of documents and notes out of an event, and puts back what has not been deleted."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tallygate.core import jsonio
from tallygate.runtime import speech
from tallygate.runtime.events import REMEMBER, REMOVED_NOTE, Event, Result, Turn

#: It has quotation marks, so no text inside a JSON string can spell it.
REMOVED = '{"removed":"This has been deleted."}'

#: The member of each tool's result that lists passages or notes.
_LISTS = {"knowledge/search": "results", "knowledge/read": "results", "memory/recall": "notes"}
_ORIGIN = re.compile(r'"(?:id|document)":"((?:doc|mem)_[0-9a-f]+)')
_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Excerpt(NamedTuple):
    #: Among the items of a result, or the calls of a turn.
    place: int
    text: str
    #: Empty for a note that is only proposed.
    origins: set[str]


def origins_in(text: str) -> set[str]:
    return set(_ORIGIN.findall(text))


def cut(event: Event) -> tuple[Event, list[Excerpt]]:
    if isinstance(event, Result) and event.tool in _LISTS:
        return _cut_result(event)
    if isinstance(event, Turn):
        notes = {place: call.arguments for place, call in enumerate(event.calls) if call.tool == REMEMBER}
        bare = speech.with_arguments(event, dict.fromkeys(notes, REMOVED_NOTE))
        return bare, [Excerpt(place, text, set()) for place, text in notes.items()]
    return event, []


def restored(event: Event, kept: Mapping[int, str]) -> Event:
    """`kept` has the excerpts by place."""
    if isinstance(event, Turn):
        return speech.with_arguments(event, kept)
    if isinstance(event, Result):
        first, *others = event.text.split(REMOVED)
        rest = (kept.get(place, REMOVED) + after for place, after in enumerate(others))
        return replace(event, text=first + "".join(rest))
    return event


def _cut_result(result: Result) -> tuple[Result, list[Excerpt]]:
    # One that was shortened, or that a mask has broken, is no longer JSON and goes as a whole.
    items = [result.text]
    with suppress(msgspec.DecodeError, KeyError):
        items = [bytes(item).decode() for item in _items(jsonio.members(result.text)[_LISTS[result.tool]])]
    text, found = result.text, list[Excerpt]()
    for item in items:
        if origins := origins_in(item):
            text = text.replace(item, REMOVED, 1)
            found.append(Excerpt(len(found), item, origins))
    return replace(result, text=text), found
