"""RFC 9728: tells an MCP client which identity provider to sign its user in with."""

from collections.abc import Awaitable, Callable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query
from pydantic import BaseModel

from tallygate.core.callers import Scope
from tallygate.core.errors import NotFound
from tallygate.doors.admission import METADATA_PATH
from tallygate.identity.oidc import SignIns

Tenant = Annotated[str | None, Query(description="Needed where tenants have different providers.")]


class ResourceMetadata(BaseModel):
    resource: str
    authorization_servers: list[str]
    scopes_supported: list[str] = [Scope.MCP]
    bearer_methods_supported: list[str] = ["header"]
    resource_name: str = "Tallygate"


def router(sign_ins: SignIns, public_url: Callable[[], Awaitable[str]]) -> APIRouter:
    routes = APIRouter(prefix=f"{METADATA_PATH}/mcp", tags=["identity"])

    async def describe(path: str, tenant: str | None) -> ResourceMetadata:
        issuers = {p.oidc.issuer for p in await sign_ins.providers() if tenant in (None, p.tenant)}
        if len(issuers) != 1:
            raise NotFound(
                "there is no one identity provider to sign in with",
                hint="use a key, or add ?tenant=NAME to the MCP URL",
            )
        return ResourceMetadata(resource=f"{await public_url()}{path}", authorization_servers=list(issuers))

    @routes.get("")
    async def hub_metadata(tenant: Tenant = None) -> ResourceMetadata:
        """How to get a token for `/mcp`."""
        return await describe("/mcp", tenant)

    @routes.get("/{server}")
    async def server_metadata(server: str, tenant: Tenant = None) -> ResourceMetadata:
        """How to get a token for one server. The answer does not show whether that server exists."""
        return await describe(f"/mcp/{quote(server)}", tenant)

    return routes
