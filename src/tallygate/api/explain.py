"""The account of one run."""

from typing import Annotated

from fastapi import APIRouter

from tallygate.api.access import require
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.policy.past import Past
from tallygate.runs.account import Account, account
from tallygate.store import Payloads


def router(admission: Admission, scans: Scans, payloads: Payloads, readers: Readers) -> APIRouter:
    routes = APIRouter(prefix="/audit", tags=["audit"])

    @routes.get("/runs/{run_id}")
    async def explain_run(caller: Annotated[Caller, require(admission, Scope.AUDIT)], run_id: str) -> Account:
        """What a run did, and on what authority. The user and the arguments need the admin scope too."""
        await readers.record(caller, "audit.read")
        in_clear = Scope.ADMIN in caller.scopes
        return await scans.run(
            caller.tenant, lambda db: account(Past(db, payloads, caller.tenant), run_id, in_clear=in_clear)
        )

    return routes
