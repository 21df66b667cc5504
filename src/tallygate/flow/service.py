"""What the pipeline and the model call ask of flow.

Methods that take a transaction run on the writer's thread and only look up and store. The others do the
parsing and hashing.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

from sqlalchemy import Connection

from tallygate.config.contracts import Contract
from tallygate.config.flow import Flow as Rules
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.decisions import Resource
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass, Trust
from tallygate.flow import observation, opening, projection, tasks, vouching
from tallygate.flow import targets as finder
from tallygate.flow.evidence import Batch, Evidence, Grade, Hasher
from tallygate.flow.hearing import Heard
from tallygate.flow.labels import Label, Labels, source_name
from tallygate.flow.observation import Observation
from tallygate.flow.opening import NO_REQUESTS, Requests
from tallygate.flow.targets import Targets
from tallygate.flow.tasks import Task, Tasks
from tallygate.flow.vouching import Assessment
from tallygate.runs import records
from tallygate.store import Database, Secrets, Transaction, Vault

#: How long a caller with no run is taken to hold the closely held data that it last read.
RUNLESS_MEMORY = clock.HOUR

_MAX_REMEMBERED_RUNS = 100_000
_NO_CONTRACT = Contract()
_UNSEEN = Label(opening.UNKNOWN, Trust.UNTRUSTED)
_NOTHING = Labels()


class Flow:
    def __init__(self, database: Database, secrets: Secrets, vault: Vault) -> None:
        self._database = database
        self._vault = vault
        self._hasher = lru_cache(maxsize=4096)(partial(Hasher, secrets))
        self._opened: set[str] = set()

    async def requests(self, caller: Caller, settings: TenantSettings) -> Requests:
        """Hashes what a run was started with ahead of its first transaction, which all tenants wait for."""
        if caller.run is None or caller.run in self._opened:
            return NO_REQUESTS
        hasher = self._hasher(caller.tenant)
        found = await self._database.read(
            partial(opening.unread, self._vault, hasher, settings.flow, caller.tenant, caller.run)
        )
        if not found:
            if len(self._opened) >= _MAX_REMEMBERED_RUNS:
                self._opened.clear()
            self._opened.add(caller.run)
        return found

    def open(self, tx: Transaction, caller: Caller, settings: TenantSettings, requests: Requests) -> None:
        if requests and caller.run:
            self._task(tx, caller.run, settings.flow, requests)

    def targets(
        self,
        caller: Caller,
        settings: TenantSettings,
        contract: Contract | None,
        arguments: Json,
        tool: str = "",
    ) -> Targets:
        """`tool` is `SERVER/TOOL`, or a local tool's name."""
        hasher, in_run = self._hasher(caller.tenant), caller.run is not None
        return finder.find(
            hasher, settings.flow, contract or _NO_CONTRACT, source_name(tool), arguments, in_run=in_run
        )

    def assess(
        self, tx: Transaction, caller: Caller, targets: Targets, resource: Resource | None = None
    ) -> Assessment:
        """`resource` is what the contract's look-up found."""
        owned = resource.id if resource and resource.belongs_to(caller.user) else None
        audience = targets.rules.audience(caller.agent)
        if caller.run is None:
            labels = self.labels_now(tx, caller) if targets.outbound else Labels([_UNSEEN])
            return vouching.assess(targets, labels, {}, audience, tx.now, owned)
        task = self._task(tx, caller.run, targets.rules)
        return vouching.assess(
            targets, task.labels, task.evidence(vouching.keys_of(targets)), audience, tx.now, owned
        )

    def retrieved(self, tx: Transaction, caller: Caller, passages: Iterable[str]) -> bool:
        """Whether the knowledge base has given the caller's task every one of these."""
        hasher = self._hasher(tx.tenant)
        task = tx.part(Tasks).find(hasher, caller.run) if caller.run else None
        keys = observation.retrieval(hasher, "", passages).keys
        return task is not None and task.evidence(keys).keys() == keys.keys()

    def dispatched(self, tx: Transaction, caller: Caller, targets: Targets, approved: bool) -> None:
        """Call this in the transaction of the intent, before any read can return what the call writes."""
        if caller.run is None:
            return
        task = self._task(tx, caller.run, targets.rules)
        if targets.contract.effect != "read" and not (targets.written and task.keep(targets.written)):
            task.labels.saturated = True
        for target in targets.items if approved else ():
            grade = Grade.APPROVED_TO_READ if target.read_only else Grade.APPROVED
            task.keep(Batch(Evidence(grade, targets.tool, target.kinds), {target.key: target.key}))

    def reads_results_of(self, contract: Contract | None) -> bool:
        """For a caller with no run: whether `observe` has anything to do."""
        return contract is not None and _restricts(contract)

    def observe(
        self,
        caller: Caller,
        settings: TenantSettings,
        contract: Contract | None,
        source: str,
        arguments: Json,
        result: Json | None,
        *,
        injection: bool = False,
    ) -> Observation:
        """`result` is what the client gets, or None for a protocol error, which is the server's text too."""
        rules, contract = settings.flow, contract or _NO_CONTRACT
        if caller.run is None and not _restricts(contract):
            return Observation(rules)
        label = observation.label_of(contract, source_name(source), result, injection)
        if projection.applies(rules.audience(caller.agent), contract):
            label.data_class = DataClass.PUBLIC
        if caller.run is None:
            return Observation(rules, label, observation.lifetime_of(contract))
        hasher = self._hasher(caller.tenant)
        return observation.observe(hasher, rules, contract, label, arguments, result, relayed=True)

    def absorb(self, tx: Transaction, caller: Caller, observed: Observation) -> None:
        if observed.label is None:
            return
        if caller.run is not None:
            observed.apply(self._task(tx, caller.run, observed.rules))
            return
        hasher = self._hasher(tx.tenant)
        task = self._held_without_run(tx, caller) or tx.part(Tasks).begin(
            hasher, opening.stand_in(hasher, caller)
        )
        task.expires_at = tx.now + RUNLESS_MEMORY
        observed.apply(task)

    async def read_request(
        self,
        caller: Caller,
        settings: TenantSettings,
        dialect: str,
        body: Json,
        headers: Mapping[bytes, bytes],
    ) -> Heard:
        """With no run this reads nothing yet: call `Heard.prepare` before `hear`."""
        hasher = self._hasher(caller.tenant)
        if caller.run is None:
            return Heard(hasher, caller, settings, dialect, body, headers, _NOTHING)
        labels = await self._database.read(partial(self.labels, tenant=caller.tenant, run_id=caller.run))
        requests = await self.requests(caller, settings)
        return Heard(hasher, caller, settings, dialect, body, headers, labels, requests).prepare()

    def hear(self, tx: Transaction, caller: Caller, heard: Heard, *, injection: bool = False) -> None:
        if caller.run is not None:
            heard.apply(
                self._task(tx, caller.run, heard.settings.flow, heard.requests, hearing=True), injection
            )

    def labels_now(self, tx: Transaction, caller: Caller) -> Labels:
        """A caller with no run may have read anything."""
        if caller.run and (task := tx.part(Tasks).find(self._hasher(tx.tenant), caller.run)):
            return task.labels
        held = None if caller.run else self._held_without_run(tx, caller)
        return Labels([_UNSEEN, *(held.labels.entries if held else ())])

    def labels(self, connection: Connection, tenant: str, run_id: str) -> Labels:
        """A child that has made no call yet has the labels of the runs above it."""
        labels = tasks.read(connection, tenant, run_id)
        if labels is None and (run := records.find(connection, tenant, run_id)) and run.parent:
            return self.labels(connection, tenant, run.parent)
        return labels or Labels()

    def _task(
        self,
        tx: Transaction,
        run_id: str,
        rules: Rules,
        requests: Requests = NO_REQUESTS,
        *,
        hearing: bool = False,
    ) -> Task:
        return opening.task_of(
            tx, self._vault, self._hasher(tx.tenant), rules, run_id, requests, hearing=hearing
        )

    def _held_without_run(self, tx: Transaction, caller: Caller) -> Task | None:
        hasher = self._hasher(tx.tenant)
        task = tx.part(Tasks).find(hasher, opening.stand_in(hasher, caller))
        if task and task.expires_at <= tx.now:
            task.labels.entries.clear()
        return task


def _restricts(contract: Contract) -> bool:
    limits = (contract.purposes, contract.destinations, contract.expires_after)
    return contract.data_class.rank > DataClass.INTERNAL.rank or limits != (None, None, None)
