"""Says whether a token that the gateway signed still stands, for a server that asks before it acts."""

from sqlalchemy import Connection

from tallygate import audit, switches
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import NotFound
from tallygate.core.jsonio import Json
from tallygate.identity import keys, tenants
from tallygate.runs import records as runs
from tallygate.store import Transaction
from tallygate.switches import Kind
from tallygate.upstreams.credentials import marks
from tallygate.upstreams.credentials.signer import TOKEN_SECONDS

TOKEN_ID = r"^[0-9a-f]{32}$"  # noqa: S105
#: Longer than any token lives, with room for replicas whose clocks differ.
_REMEMBERED = 5 * TOKEN_SECONDS * clock.SECOND


def revoke(tx: Transaction, actor: Actor, token_id: str) -> None:
    if marks.expiry(tx.connection, tx.tenant, _mark(token_id)) is None:
        marks.put(tx, _mark(token_id), tx.now + _REMEMBERED)
        audit.record(tx, actor, "token.revoke", resource=token_id)


def stands(connection: Connection, claims: Json) -> bool:
    """A token also falls with its tenant, key and run, and with a kill switch on them or its server."""
    name, client = claims["tenant"], claims["client_id"]
    tenant = tenants.find(connection, name)
    if tenant is None or not tenant.active or marks.expiry(connection, name, _mark(claims["jti"])):
        return False
    named = {
        Kind.TENANT: "",
        Kind.SERVER: claims["server"],
        Kind.KEY: client,
        Kind.RUN: claims.get("run", ""),
    }
    if not switches.read(connection, name).isdisjoint(named.items()):
        return False
    run = runs.find(connection, name, claims["run"]) if "run" in claims else None
    if run is not None and run.is_over(clock.now()):
        return False
    try:
        return keys.get(connection, name, client).status == "active"
    except NotFound:
        # The caller had signed in with OIDC, or was the gateway itself.
        return True


def _mark(token_id: str) -> str:
    return f"revoked/{token_id}"
