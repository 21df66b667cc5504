"""Puts a provider's stream through the gateway's reader, with no server."""

import json

from tallygate.models.dialects import CHAT, MESSAGES, RESPONSES
from tallygate.models.request import Request
from tallygate.models.stream import Sorter

DIALECTS = {"chat": CHAT, "responses": RESPONSES, "messages": MESSAGES}
BODY = {"model": "m", "stream": True, "stream_options": {"include_usage": True}}


def sort(api, *chunks):
    reading = DIALECTS[api].reading(Request(json.dumps(BODY).encode(), {}))
    sorter = Sorter(reading)
    sent = b"".join(sorter.feed(chunk) for chunk in chunks if not sorter.ended)
    return reading, sorter, sent
