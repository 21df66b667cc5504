"""Probes for a load balancer."""

from fastapi import APIRouter

from tallygate.store import Changes


def router(changes: Changes) -> APIRouter:
    routes = APIRouter(tags=["health"])

    @routes.get("/healthz")
    async def alive() -> dict[str, str]:
        """The process is serving."""
        return {"status": "ok"}

    @routes.get("/readyz")
    async def ready() -> dict[str, str]:
        """The database answers too."""
        await changes.refresh()
        return {"status": "ok"}

    return routes
