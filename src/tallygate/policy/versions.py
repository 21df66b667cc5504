"""Each tenant's policies over time. A rollback is a new revision with an old text."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, insert, select

from tallygate import audit
from tallygate.config import ConfigError
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, CONFIG_FILE, Actor
from tallygate.core.errors import Conflict, NotFound, Unavailable, quoted
from tallygate.policy.drafts import Draft, compiled, prove
from tallygate.policy.engine import Policy
from tallygate.policy.tables import policies
from tallygate.store import Cached, Changes, Transaction

TOPIC = "policies"


class Summary(BaseModel):
    #: Counts up from 1. Revision 0 is the base alone, with which every tenant starts.
    number: int
    #: What decisions and approvals name.
    version: str
    #: `config`, `cli`, or the id of the admin's credential.
    author: str
    time: str | None


class Revision(Summary):
    #: Empty when there are no rules of the tenant's own.
    file: str
    text: str
    tests: str

    def draft(self) -> Draft:
        return Draft(self.text, self.tests, self.file)

    def policy(self) -> Policy:
        return compiled(self.text, self.file)


_NONE = Draft(file="")


class Policies:
    def __init__(self, changes: Changes, observed_until: Callable[[Connection, str], int]) -> None:
        def load(connection: Connection, tenant: str) -> Policy:
            return current(connection, tenant).policy().observed(observed_until(connection, tenant))

        self._cache: Cached[str, Policy] = Cached(changes, load, TOPIC)

    async def of(self, tenant: str) -> Policy:
        try:
            return await self._cache.get(tenant)
        except ConfigError:
            raise Unavailable("the stored policy cannot be loaded", code="policy_unavailable") from None


def current(connection: Connection, tenant: str) -> Revision:
    return _newest(connection, tenant) or _first()


def find(connection: Connection, tenant: str, name: str) -> Revision:
    """By its number or its version."""
    numbered = name.isascii() and name.isdigit() and len(name) < 10
    where = policies.c.number == int(name) if numbered else policies.c.version == name
    if name.isalnum() and (found := _newest(connection, tenant, where)):
        return found
    if name in ("0", _first().version):
        return _first()
    raise NotFound(f"there is no policy revision {quoted(name)}")


def history(connection: Connection, tenant: str, limit: int, before: int | None = None) -> list[Summary]:
    """Newest first."""
    query = select(*(policies.c[name] for name in Summary.model_fields)).where(policies.c.tenant == tenant)
    if before is not None:
        query = query.where(policies.c.number < before)
    rows = connection.execute(query.order_by(policies.c.number.desc()).limit(limit))
    found = [Summary(**{**row._asdict(), "time": clock.iso(row.time)}) for row in rows]
    return [*found, Summary(**dict(_first()))][:limit] if before != 0 else []


def declare(tx: Transaction, draft: Draft | None) -> None:
    """What the config file says. It acts only on a change, so an operator's rollback outlasts a restart."""
    declared, wanted = _declared(tx), draft or _NONE
    if declared.draft() != _stored(wanted):
        _add(tx, CONFIG_FILE, "policy.activate", wanted)


def activate(tx: Transaction, actor: Actor, draft: Draft, action: str = "policy.activate") -> Revision:
    if actor != COMMAND_LINE and is_declared(tx):
        raise Conflict("the config file sets this tenant's policy", code="managed_by_config")
    in_force = current(tx.connection, tx.tenant)
    return in_force if in_force.draft() == _stored(draft) else _add(tx, actor, action, draft)


def earlier(connection: Connection, tenant: str, name: str | None) -> Draft:
    """The revision before the one in force, unless `name` says which."""
    number = current(connection, tenant).number
    if name is None and number == 0:
        raise Conflict("there is no earlier policy to go back to")
    draft = find(connection, tenant, name or str(number - 1)).draft()
    prove(draft)
    return draft


def roll_back(tx: Transaction, actor: Actor, draft: Draft) -> Revision:
    return activate(tx, actor, draft, "policy.rollback")


def is_declared(tx: Transaction) -> bool:
    return bool(_declared(tx).file)


def _declared(tx: Transaction) -> Revision:
    return _newest(tx.connection, tx.tenant, policies.c.author == CONFIG_FILE.id) or _first()


def _add(tx: Transaction, actor: Actor, action: str, draft: Draft) -> Revision:
    policy, tests = prove(draft)
    before = current(tx.connection, tx.tenant)
    row = {"number": before.number + 1, "version": policy.version, "author": actor.id}
    row |= _stored(draft)._asdict()
    tx.connection.execute(insert(policies).values(tenant=tx.tenant, time=tx.now, **row))
    tx.changed(TOPIC)
    detail = {"number": row["number"], "policy": policy.version, "before": before.version, "tests": tests}
    audit.record(tx, actor, action, detail=detail)
    return current(tx.connection, tx.tenant)


def _stored(draft: Draft) -> Draft:
    """A tenant's admin can read it, and learns nothing of the host's folders."""
    return draft._replace(file=Path(draft.file).name)


def _first() -> Revision:
    version = compiled(_NONE.text, _NONE.file).version
    return Revision(number=0, version=version, author="built-in", time=None, **_NONE._asdict())


def _newest(connection: Connection, tenant: str, *where: ColumnElement[bool]) -> Revision | None:
    query = select(policies).where(policies.c.tenant == tenant, *where).order_by(policies.c.number.desc())
    row = connection.execute(query.limit(1)).first()
    return Revision(**{**row._asdict(), "time": clock.iso(row.time)}) if row else None
