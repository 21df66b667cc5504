"""What the pages are built on. `app.console` fills it in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tallygate import approvals, runtime
from tallygate.api.scans import Scans
from tallygate.audit import Notary
from tallygate.config import Deployment
from tallygate.console.sessions import Sessions
from tallygate.core.callers import Actor
from tallygate.delegation.remotes import Remote
from tallygate.doors.admission import Admission
from tallygate.egress import Egress
from tallygate.flow import Flow
from tallygate.identity import Keys
from tallygate.memory.review import Review
from tallygate.registry.readings import Examiner
from tallygate.runs import Lifecycle
from tallygate.store import Changes, Database, Payloads, Secrets, Vault
from tallygate.switches import Resolve


@dataclass(frozen=True, kw_only=True)
class Services:
    database: Database
    changes: Changes
    scans: Scans
    secrets: Secrets
    vault: Vault
    payloads: Payloads
    egress: Egress
    deployment: Callable[[], Awaitable[Deployment]]
    admission: Admission
    sessions: Sessions
    keys: Keys
    notary: Notary
    flow: Flow
    approvals: approvals.Desk
    lifecycle: Lifecycle
    hosted: runtime.Desk
    examiner: Examiner
    read_remote: Callable[[Actor, Remote], Awaitable[object]]
    notes: Review
    switch_target: Resolve
