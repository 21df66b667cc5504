"""Checks what a request refers to, and keeps it with the provider that holds its state."""

from functools import partial

from tallygate.core.errors import Conflict
from tallygate.models import ownership
from tallygate.models.request import Request
from tallygate.models.routes import Route
from tallygate.store import Database, Secrets


async def narrow(
    database: Database, secrets: Secrets, tenant: str, request: Request, routes: list[Route]
) -> list[Route]:
    """Those of `routes`, which starts with the one that was asked for, that can serve the request."""
    if isinstance(cache_key := request.body.get("prompt_cache_key"), str):
        request.changes["prompt_cache_key"] = secrets.fingerprint(tenant, cache_key.encode())
    sealed = [request.sealed] if request.sealed and len(routes) > 1 else []
    if not (request.references or request.labels or sealed):
        return routes
    find = partial(
        ownership.look_up, tenant=tenant, references=request.references, labels=request.labels + sealed
    )
    owned = await database.read(find)
    for name in request.references:
        request.prompt_tokens += owned[name].tokens
        if owned[name].hands_on_search:
            request.hands_on_search = True
            request.bound_searches()
    if not (request.references or sealed):
        return routes
    # Sealed state is put on record only when a fallback or one of several deployments made it.
    state = owned.get((request.references or sealed)[0])
    provider = state.provider if state else routes[0].endpoint.name
    if kept := [route for route in routes if route.endpoint.name == provider]:
        return kept
    raise Conflict("what this request continues from is kept by the provider of another model")
