"""Finds a caller's task. The first call of each run brings in the request that the run was started with."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from tallygate.config.flow import Flow as Rules
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.labels import Trust
from tallygate.flow import naming, tasks, voices
from tallygate.flow.evidence import Batch, Grade, Hasher
from tallygate.flow.labels import Label
from tallygate.flow.observation import Observation, sightings
from tallygate.flow.tasks import IDLE, Task, Tasks
from tallygate.runs import Run, inputs, records
from tallygate.store import Transaction, Vault

REQUEST = "the user's request"
PUBLIC = "a request from the public"
PASTED = "text pasted into a message"
UNKNOWN = "what the gateway did not see"


class Request(NamedTuple):
    """A run's input, hashed."""

    own: Batch | None
    pasted: Observation | None


#: By run. None for a run that has no input, or one that a model may have written.
Requests = Mapping[str, Request | None]
NO_REQUESTS: Requests = {}


def unread(vault: Vault, hasher: Hasher, rules: Rules, tenant: str, run_id: str, db: Connection) -> Requests:
    """Of this run and those above it that have made no call yet. A long input takes a while to hash."""
    if tasks.read(db, tenant, run_id) is not None or not (run := records.find(db, tenant, run_id)):
        return NO_REQUESTS
    above = unread(vault, hasher, rules, tenant, run.parent, db) if run.parent else NO_REQUESTS
    return {**above, run_id: None if run.inferred else _request(db, vault, hasher, rules, run)}


def task_of(
    tx: Transaction,
    vault: Vault,
    hasher: Hasher,
    rules: Rules,
    run_id: str,
    requests: Requests,
    *,
    hearing: bool = False,
) -> Task:
    """With `hearing`, the caller is about to show all that a new run's model has read."""
    held = tx.part(Tasks)
    task = held.find(hasher, run_id)
    if task is None:
        run = records.find(tx.connection, tx.tenant, run_id)
        if run and run.parent:
            task = task_of(tx, vault, hasher, rules, run.parent, requests)
            held.join(run_id, task, run.expires_at)
        else:
            task = held.begin(hasher, run_id)
        if run and not run.inferred:
            task.expires_at = max(task.expires_at, run.expires_at)
            task.labels.public_input |= rules.audience(run.terms.agent).public_input and not run.parent
            read = run_id in requests
            if request := requests[run_id] if read else _request(tx.connection, vault, hasher, rules, run):
                _take_in(task, request)
        elif not hearing:
            task.labels.add(Label(UNKNOWN, Trust.UNTRUSTED), tx.now)
    if task.expires_at < tx.now + IDLE - clock.HOUR:
        task.expires_at = tx.now + IDLE
    return task


def stand_in(hasher: Hasher, caller: Caller) -> str:
    """Calls with no run are remembered by credential and user, for the closely held data that they read."""
    return f"caller_{hasher.key('caller', f'{caller.credential}/{caller.user}'):x}"


def untrusted(hasher: Hasher, rules: Rules, source: str, text: str) -> Observation:
    return Observation(rules, Label(source, Trust.UNTRUSTED), seen=sightings(hasher, source, [text]))


def _request(db: Connection, vault: Vault, hasher: Hasher, rules: Rules, run: Run) -> Request | None:
    given = inputs.read(vault, db, run)
    if given is None or given.from_run_token:
        return None
    if rules.audience(run.terms.agent).public_input:
        return Request(None, untrusted(hasher, rules, PUBLIC, given.text))
    own, pasted = voices.of_user(given.text)
    named = hasher.named(REQUEST, naming.named(own))
    return Request(named, untrusted(hasher, rules, PASTED, pasted) if pasted else None)


def _take_in(task: Task, request: Request) -> None:
    task.labels.has_input = True
    if request.own:
        task.labels.add(Label(REQUEST, Trust.INSTRUCTION), task.tx.now)
        task.keep(request.own, Grade.SEEN)
    if request.pasted:
        request.pasted.apply(task)
