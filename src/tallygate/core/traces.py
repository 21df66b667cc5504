"""W3C trace context, so that audit events can be found from the caller's own traces."""

import re

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-")


def trace_id(traceparent: object) -> str | None:
    text = traceparent.decode("latin-1") if isinstance(traceparent, bytes) else traceparent
    found = _TRACEPARENT.match(text) if isinstance(text, str) else None
    return found[1] if found else None
