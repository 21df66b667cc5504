"""Keeps a page quick whose report reads much of the audit record: the page comes first, and asks for it."""

from tallygate import audit
from tallygate.console.visit import Visit

#: A report on a record of up to so many events is made at once.
MAX_EVENTS_AT_ONCE = 500


async def is_put_off(visit: Visit) -> bool:
    """If so, the page shows `deferred.html`, which sends the same form again as one that can wait."""
    if "patient" in visit.form:
        return False
    return await visit.read(lambda db: audit.length(db, visit.tenant)) > MAX_EVENTS_AT_ONCE
