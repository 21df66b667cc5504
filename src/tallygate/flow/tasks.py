"""A task's labels and evidence inside a transaction. Labels are read once and written once per batch."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

import msgspec
from sqlalchemy import Connection, bindparam, select, text

from tallygate.core import clock, jsonio
from tallygate.flow.evidence import Batch, Evidence, Grade, Hasher
from tallygate.flow.labels import Labels
from tallygate.flow.tables import evidence, tasks
from tallygate.store import Prepared, Transaction

MAX_EVIDENCE = 200_000
#: Untrusted text gets only this many of them, so that it cannot crowd out the rest.
MAX_SEEN = 100_000
#: A task in use is kept for at least this long after its last call.
IDLE = clock.DAY
_KEYS_PER_STATEMENT = 128

_root = tasks.alias("root")
_FIND = (
    select(_root.c.run, _root.c.labels, _root.c.held, _root.c.expires_at)
    .join_from(tasks, _root, (_root.c.tenant == tasks.c.tenant) & (_root.c.run == tasks.c.root))
    .where(tasks.c.tenant == bindparam("tenant"), tasks.c.run == bindparam("run"))
)
_FIND_PREPARED = Prepared(_FIND)
_SAVE = Prepared(
    text("""INSERT INTO flow_tasks (tenant, run, root, labels, held, expires_at)
VALUES (:tenant, :run, :root, :labels, :held, :expires_at) ON CONFLICT (tenant, run)
DO UPDATE SET labels = excluded.labels, held = excluded.held, expires_at = excluded.expires_at""")
)
_decode = msgspec.json.Decoder(Labels).decode


class Task:
    def __init__(self, tx: Transaction, hasher: Hasher, run: str, labels: str, held: int, until: int) -> None:
        self.tx = tx
        self.run = run
        self.labels = _decode(labels)
        self.expires_at = until
        self._number = number(hasher, run)
        self._held = held
        self._stored = (labels, held, until)
        #: All of its evidence, if it had none before this transaction. A first request brings the most.
        self._all: dict[int, list[Evidence]] | None = None if held else {}

    def evidence(self, keys: Collection[int]) -> defaultdict[int, list[Evidence]]:
        found: defaultdict[int, list[Evidence]] = defaultdict(list)
        if self._all is not None:
            found.update((key, sorted(self._all[key])) for key in self._all.keys() & keys)
            return found
        wanted = sorted(keys)
        for start in range(0, len(wanted), _KEYS_PER_STATEMENT):
            some = wanted[start : start + _KEYS_PER_STATEMENT]
            values = {f"k{n}": key for n, key in enumerate(some)} | {"task": self._number}
            for key, *row in self.tx.run(_lookup(len(some)), values).fetchall():
                found[key].append(Evidence(*row))
        return found

    def keep(self, batch: Batch, unless: Grade | None = None) -> bool:
        """Leaves out the keys that evidence of the grade `unless` rules out. False if the rest do not fit."""
        grade, source, kinds, until = batch.evidence
        known = self.evidence({*batch.keys, *batch.keys.values()})
        met = [(key, old) for key, olds in known.items() for old in olds]
        kept = {key for key, old in met if (old.grade, old.kinds, old.until) == (grade, kinds, until)}
        rivals = {key for key, old in met if old.grade == unless}
        new = [key for key, rival in batch.keys.items() if key not in kept and rival not in rivals]
        room = max((MAX_SEEN if grade == Grade.SEEN else MAX_EVIDENCE) - self._held, 0)
        # In the order of the index, so that each of its pages is visited once.
        fitting, rest = sorted(new[:room]), (int(grade), kinds, until, source, self.tx.tenant)
        self.tx.insert(evidence, [(self._number, key, *rest) for key in fitting])
        self._held += len(fitting)
        if self._all is not None:
            for key in fitting:
                self._all.setdefault(key, []).append(batch.evidence)
        return len(new) <= room

    def save(self) -> None:
        state = (jsonio.encode(self.labels).decode(), self._held, self.expires_at)
        if state != self._stored:
            _save(self.tx, self.run, self.run, *state)


class Tasks:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._by_run: dict[str, Task] = {}

    def find(self, hasher: Hasher, run: str) -> Task | None:
        if run not in self._by_run:
            row = self._tx.run(_FIND_PREPARED, {"tenant": self._tx.tenant, "run": run}).fetchone()
            if row is None:
                return None
            self._by_run[run] = self._by_run.setdefault(row[0], Task(self._tx, hasher, *row))
        return self._by_run[run]

    def begin(self, hasher: Hasher, run: str) -> Task:
        task = self._by_run[run] = Task(self._tx, hasher, run, "{}", 0, 0)
        return task

    def join(self, run: str, task: Task, expires_at: int) -> None:
        self._by_run[run] = task
        _save(self._tx, run, task.run, "{}", 0, expires_at)

    def flush(self) -> None:
        for task in dict.fromkeys(self._by_run.values()):
            task.save()


def read(connection: Connection, tenant: str, run: str) -> Labels | None:
    row = connection.execute(_FIND, {"tenant": tenant, "run": run}).first()
    return None if row is None else _decode(row.labels)


def number(hasher: Hasher, run: str) -> int:
    return hasher.key("task", run)


def _save(tx: Transaction, run: str, root: str, labels: str, held: int, expires_at: int) -> None:
    names = {"tenant": tx.tenant, "run": run, "root": root}
    tx.run(_SAVE, {**names, "labels": labels, "held": held, "expires_at": expires_at})


@lru_cache(maxsize=_KEYS_PER_STATEMENT)
def _lookup(count: int) -> Prepared:
    column = evidence.c
    keys = column.value.in_([bindparam(f"k{n}") for n in range(count)])
    query = select(column.value, column.grade, column.source, column.kinds, column.until)
    return Prepared(query.where(column.task == bindparam("task"), keys))
