"""The account of one run."""

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.core.callers import Scope
from tallygate.policy.past import Past
from tallygate.runs.account import Account, account

routes = Routes("/audit", "audit", Needs(Scope.AUDIT))


@routes("GET", "/runs/{run_id}")
async def explain_run(call: Call, run_id: str) -> Account:
    """What a run did, and on what authority. The user and the arguments need the admin scope too."""
    if not call.is_local:
        await call.site.readers.record(call.caller, "audit.read")
    payloads, in_clear = call.site.payloads, Scope.ADMIN in call.caller.scopes
    return await call.scan(lambda db: account(Past(db, payloads, call.tenant), run_id, in_clear=in_clear))
