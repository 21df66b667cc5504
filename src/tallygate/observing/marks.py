"""Tells clients that their calls are only observed."""

from collections.abc import Sequence

from tallygate.core import clock, jsonio
from tallygate.core.decisions import Decision
from tallygate.core.jsonio import Json
from tallygate.policy import Policy, waiving

HEADER = b"x-tallygate-observe-until"
META = "tallygate/observe"


def headers(policy: Policy) -> Sequence[tuple[bytes, bytes]]:
    end = policy.observed_until
    return [(HEADER, clock.iso(end).encode())] if end and clock.now() < end else ()


def marked(result: Json, policy: Policy, decision: Decision) -> Json:
    """A tool's result. Its `_meta` may still be the server's own bytes."""
    if not (decision.waived or headers(policy)):
        return result
    meta = jsonio.parse(jsonio.encode(result.get("_meta")), "the result's _meta", exact=True)
    mark = {"until": clock.iso(policy.observed_until), **waiving.detail(decision)}
    return {**result, "_meta": {**(meta if isinstance(meta, dict) else {}), META: mark}}
