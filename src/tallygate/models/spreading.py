"""Puts a route's deployments in the order to try them: by health, then by weight.

Each worker learns health from its own calls. It decides only the order, never what a caller may reach.
"""

import math
import random
import time
from hashlib import blake2b
from itertools import groupby

from tallygate.core.errors import OverLimit, quoted
from tallygate.models.request import Request
from tallygate.models.routes import Route

#: Of one route, for one request. A request that breaks every server must not visit them all.
MAX_TRIED = 5
#: Providers cache no prompt under about a thousand tokens.
CACHED_FROM_BYTES = 4096


def order(tenant: str, request: Request, routes: list[Route]) -> list[Route]:
    """`routes` has each name's deployments together. Those that are cooling down come after all others."""
    if not any(route.spread for route in routes):
        return routes
    now, conversation = time.monotonic(), _conversation(tenant, request)
    ready: list[Route] = []
    cooling: list[Route] = []
    for _, deployments in groupby(routes, lambda route: route.name):
        willing = [route for route in deployments if route.health.barred_until <= now]
        willing.sort(key=lambda route: (route.health.cool_until > now, _draw(route, conversation)))
        for route in willing[:MAX_TRIED]:
            (cooling if route.health.cool_until > now else ready).append(route)
    if not (ready or cooling):
        raise OverLimit(
            f"the providers of {quoted(routes[0].name)} have asked for a pause",
            code="provider_rate_limited",
            retry_after=math.ceil(min(route.health.barred_until for route in routes) - now),
        )
    return ready + cooling


def _draw(route: Route, conversation: bytes | None) -> float:
    """The lowest of these wins in proportion to its weight. Losing a deployment moves only its own share."""
    if not route.weight:
        return math.inf
    if conversation is None:
        return random.expovariate(route.weight)
    digest = blake2b(route.place.encode(), key=conversation, digest_size=6).digest()
    return -math.log((int.from_bytes(digest) + 1) / 2**48) / route.weight


def _conversation(tenant: str, request: Request) -> bytes | None:
    """The same for each turn and in each worker, so that the provider's prompt cache is hit."""
    mark = request.body.get("prompt_cache_key")
    if not isinstance(mark, str):
        mark = _opening(request) if len(request.raw) >= CACHED_FROM_BYTES else None
    return blake2b(f"{tenant}/{mark}".encode(), digest_size=16).digest() if mark else None


def _opening(request: Request) -> str | None:
    """Only the words of the first question, since clients move their cache marks from turn to turn."""
    turns = request.body.get("messages") or request.body.get("input")
    for turn in turns if isinstance(turns, list) else ():
        match turn:
            case {"role": "user", "content": str(text)}:
                return text
            case {"role": "user", "content": list(parts)}:
                return "".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
    return turns if isinstance(turns, str) else None
