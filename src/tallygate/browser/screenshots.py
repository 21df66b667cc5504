"""Screenshots are payloads: encrypted, kept for the tenant's `keep_days`, and erased with their user."""

from tallygate import audit
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound
from tallygate.core.labels import Trust
from tallygate.store import Payloads, Transaction

#: Tells them from the payloads that a reviewer may not fetch.
_MARK = b"screenshot\0"


def keep(tx: Transaction, payloads: Payloads, caller: Caller, image: bytes, days: int) -> str:
    name = payloads.put(tx, _MARK + image, days=days, person=caller.actor.user)
    detail = {"screenshot": name, "bytes": len(image), "trust": Trust.UNTRUSTED.value}
    audit.record(tx, caller.actor, "browser.screenshot", run=caller.run, detail=detail)
    return name


def view(tx: Transaction, payloads: Payloads, caller: Caller, name: str) -> bytes:
    content = payloads.get(tx.connection, caller.tenant, name) if name.isprintable() else None
    if not (content and content.startswith(_MARK)):
        raise NotFound("there is no such screenshot")
    audit.record(tx, caller.actor, "browser.screenshot.view", detail={"screenshot": name})
    return content.removeprefix(_MARK)
