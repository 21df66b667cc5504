"""Stored secrets and issued tokens. No route shows a secret."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import select

from tallygate.api.endpoints import ADMIN, OPERATOR, Call, Routes
from tallygate.api.pages import Page
from tallygate.config.fields import Section
from tallygate.registry import records
from tallygate.store import workers_caught_up
from tallygate.store.tables import sealed
from tallygate.upstreams.credentials import revocation

routes = Routes("", "credentials", ADMIN)


@dataclass(frozen=True)
class Stored:
    tenant: str
    kind: str
    count: int


class UserAccount(Section):
    """A user's own account at a server."""

    server: str
    user: str


class Disconnected(BaseModel):
    revoked_at_provider: bool


@routes("GET", "/secrets", OPERATOR)
async def count_secrets(call: Call) -> Page[Stored]:
    """How many encrypted values each tenant has, by kind. Needs the operator's key."""
    rows = await call.scan(lambda c: c.execute(select(sealed.c.tenant, sealed.c.name)).all())
    counts = Counter((tenant, name.partition("/")[0]) for tenant, name in rows)
    return Page(items=[Stored(*whose, count) for whose, count in sorted(counts.items())])


@routes("POST", "/disconnections")
async def disconnect_user(call: Call, account: UserAccount) -> Disconnected:
    """Deletes a user's tokens for a server, and asks the provider to revoke them."""
    record = await call.read(lambda c: records.get(c, call.site.vault, call.tenant, account.server))
    revoked = await (await call.site.accounts()).disconnect(record.server.target, call.actor, account.user)
    await workers_caught_up()
    return Disconnected(revoked_at_provider=revoked)


@routes("DELETE", "/tokens/{jti}", status=204)
async def revoke_token(call: Call, jti: Annotated[str, Field(pattern=revocation.TOKEN_ID)]) -> None:
    """Revokes one of the tenant's tokens by its `jti` claim."""
    await call.commit(lambda tx: revocation.revoke(tx, call.actor, jti))
