"""Puts a provider's stream through the reply guard, with no server."""

import json

from tallygate.config.guard import Replies
from tallygate.core import sse
from tallygate.guard import replies
from tallygate.models.request import Request
from tallygate.models.screening import Screener
from tallygate.models.stream import Sorter
from tallygate.models.wording import WORDINGS
from tests.models.sorting import DIALECTS

RULE = "Refunds above two hundred euros always need the shift manager"
BODY = {
    "model": "m",
    "stream": True,
    "stream_options": {"include_usage": True},
    "tools": [{"name": "crm_lookup"}, {"name": "search"}],
    "messages": [
        {"role": "system", "content": f"Be brief. {RULE}."},
        {"role": "assistant", "content": "ORD-99 https://made-up.example/a"},
        {"role": "tool", "content": "ORD-123: 1200.50, see https://docs.example/a?id=A1B2 [doc-7]"},
        {"role": "tool", "content": "The parcel left the depot on Monday. https://cdn.example/p.png?s=Zx81"},
    ],
}


def screen_for(settings):
    return replies.screen(Replies.model_validate(settings), BODY)


def relay(api, chunks, settings=None):
    """What each chunk let out, then the rest."""
    screen = screen_for(settings)
    reading = DIALECTS[api].reading(Request(json.dumps(BODY).encode(), {}))
    sorter = Sorter(reading, Screener(screen, WORDINGS[api]))
    return [*map(sorter.feed, chunks), sorter.finish()], screen


def parsed(sent):
    return [json.loads(event.data) for event in sse.events(b"".join(sent)) if event.data != b"[DONE]"]
