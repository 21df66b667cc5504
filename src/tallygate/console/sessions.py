"""One-time links and sessions. The database has only a hash of each token, and what the token encrypts."""

import base64
import secrets as randomness
from dataclasses import dataclass
from typing import Any

import msgspec
from cryptography.fernet import Fernet
from sqlalchemy import Connection, Row, delete, insert, select

from tallygate import audit
from tallygate.console import PATH
from tallygate.console.people import Invited, Proof, roles
from tallygate.console.tables import sessions
from tallygate.core import clock, jsonio
from tallygate.core.callers import Actor, Caller
from tallygate.core.errors import NotFound, Unauthenticated
from tallygate.core.ids import new_id
from tallygate.store import Database, Secrets, Transaction

LINK_LIFE = 15 * clock.MINUTE
SESSION_LIFE = 12 * clock.HOUR
#: Of one credential. One more ends its oldest.
MAX_SESSIONS = 50

_c = sessions.c


@dataclass(frozen=True)
class Session:
    id: str
    tenant: str
    proof: Proof
    #: What its forms must carry.
    csrf: str


@dataclass(frozen=True)
class Link:
    url: str
    expires_at: str


class Sessions:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def invite(self, database: Database, actor: Actor, invited: Invited, gateway_url: str) -> Link:
        caller = invited.caller(self._secrets)
        with database.transaction(caller.tenant) as tx:
            token = self._add(tx, actor, caller, invited, is_link=True)
        return Link(f"{gateway_url.rstrip('/')}{PATH}/link/{token}", clock.iso(tx.now + LINK_LIFE))

    def begin(self, tx: Transaction, caller: Caller, proof: Proof) -> str:
        """Returns the token for the cookie."""
        return self._add(tx, caller.actor, caller, proof, is_link=False)

    def find(self, connection: Connection, token: str, *, is_link: bool = False) -> Session | None:
        query = select(sessions).where(_c.digest == self._derived("id", token).hex(), _c.is_link == is_link)
        row = connection.execute(query.where(_c.expires_at > clock.now())).first()
        if row is None:
            return None
        proof = msgspec.json.Decoder(Proof).decode(self._cipher(token).decrypt(row.box))
        return Session(row.id, row.tenant, proof, self._derived("csrf", token).hex())

    def _add(self, tx: Transaction, actor: Actor, caller: Caller, proof: Proof, *, is_link: bool) -> str:
        token, session_id = randomness.token_urlsafe(32), new_id("ses")
        theirs = select(_c.id).where(_c.tenant == tx.tenant, _c.credential == caller.credential)
        surplus = _c.id.in_(theirs.order_by(_c.id.desc()).offset(MAX_SESSIONS - 1))
        tx.connection.execute(
            delete(sessions).where(_c.tenant == tx.tenant, (_c.expires_at <= tx.now) | surplus)
        )
        end = tx.now + (LINK_LIFE if is_link else SESSION_LIFE)
        tx.connection.execute(
            insert(sessions).values(
                id=session_id,
                tenant=tx.tenant,
                digest=self._derived("id", token).hex(),
                is_link=is_link,
                person=caller.actor.user,
                credential=caller.credential,
                box=self._cipher(token).encrypt(jsonio.encode(proof)).decode(),
                created_at=tx.now,
                expires_at=min(end, caller.expires_at or end),
            )
        )
        action = "console.invite" if is_link else "console.sign_in"
        audit.record(tx, actor, action, resource=session_id, detail={"roles": roles(caller)})
        return token

    def _derived(self, purpose: str, token: str) -> bytes:
        return self._secrets.digest(f"console {purpose}", token.encode(errors="replace"))

    def _cipher(self, token: str) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self._derived("box", token)))


def spend(tx: Transaction, link: Session) -> None:
    """Of several workers that have found one link, only one deletes it."""
    if not tx.delete(sessions, [link.id]):
        raise spent()


def spent() -> Unauthenticated:
    hint = "get another with: tallygate console"
    return Unauthenticated("this link has been used, or has expired", code="invalid_link", hint=hint)


def end(tx: Transaction, actor: Actor, session_id: str) -> None:
    gone = tx.connection.execute(delete(sessions).where(_c.tenant == tx.tenant, _c.id == session_id))
    if not gone.rowcount:
        raise NotFound("there is no such session")
    audit.record(tx, actor, "console.sign_out", resource=session_id)


def page(connection: Connection, tenant: str, *, after: str = "", limit: int | None = None) -> list[Row[Any]]:
    """Sessions and unused links, oldest first."""
    query = select(_c.id, _c.is_link, _c.credential, _c.created_at, _c.expires_at).order_by(_c.id)
    alive = query.where(_c.tenant == tenant, _c.id > after, _c.expires_at > clock.now())
    return list(connection.execute(alive.limit(limit)))


def erase(tx: Transaction, person: str) -> int:
    return tx.connection.execute(delete(sessions).where(_c.tenant == tx.tenant, _c.person == person)).rowcount
