"""Finds a caller's task. The first call of each run brings in the request that the run was started with."""

from tallygate.config.flow import Flow as Rules
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.labels import Trust
from tallygate.flow import naming, voices
from tallygate.flow.evidence import Grade, Hasher
from tallygate.flow.labels import Label
from tallygate.flow.observation import Observation, sightings
from tallygate.flow.tasks import IDLE, Task, Tasks
from tallygate.runs import Run, inputs, records
from tallygate.store import Transaction, Vault

REQUEST = "the user's request"
PUBLIC = "a request from the public"
PASTED = "text pasted into a message"
UNKNOWN = "what the gateway did not see"


def task_of(
    tx: Transaction, vault: Vault, hasher: Hasher, rules: Rules, run_id: str, *, hearing: bool = False
) -> Task:
    """With `hearing`, the caller is about to show all that a new run's model has read."""
    tasks = tx.part(Tasks)
    task = tasks.find(hasher, run_id)
    if task is None:
        run = records.find(tx.connection, tx.tenant, run_id)
        if run and run.parent:
            task = task_of(tx, vault, hasher, rules, run.parent)
            tasks.join(run_id, task, run.expires_at)
        else:
            task = tasks.begin(hasher, run_id)
        if run and not run.inferred:
            task.expires_at = max(task.expires_at, run.expires_at)
            _read_input(task, vault, hasher, rules, run)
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


def _read_input(task: Task, vault: Vault, hasher: Hasher, rules: Rules, run: Run) -> None:
    public = rules.audience(run.terms.agent).public_input
    task.labels.public_input |= public and not run.parent
    given = inputs.read(vault, task.tx.connection, run)
    if given is None or given.from_run_token:
        return
    task.labels.has_input = True
    own, pasted = ("", given.text) if public else voices.of_user(given.text)
    if not public:
        task.labels.add(Label(REQUEST, Trust.INSTRUCTION), task.tx.now)
        task.keep(hasher.named(REQUEST, naming.named(own)), Grade.SEEN)
    if pasted:
        untrusted(hasher, rules, PUBLIC if public else PASTED, pasted).apply(task)
