"""What model replies show of runs, written once for a whole batch of settlements."""

from collections.abc import Mapping
from functools import lru_cache

from sqlalchemy import text

from tallygate.core import clock
from tallygate.store import Prepared, Transaction

#: How long a tool call's id leads back to its run, and an inferred run counts as active.
MEMORY = clock.DAY
_ROWS_PER_STATEMENT = 32

_RUNS = """INSERT INTO runs (tenant, id, owner, person, terms, created_at, expires_at) VALUES {}
ON CONFLICT (tenant, id) DO UPDATE SET expires_at = excluded.expires_at WHERE runs.ttl IS NULL"""
_RUN = "(:tenant, :id{0}, :owner{0}, :person{0}, :terms{0}, :now, :until)"

_PROPOSALS = """INSERT INTO run_proposals (id, run, expires_at, tenant) VALUES {}
ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, run = CASE
WHEN run_proposals.run = excluded.run OR run_proposals.expires_at <= :now THEN excluded.run END"""
_PROPOSAL = "(:id{0}, :run{0}, :until, :tenant)"


class Sightings:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._runs: dict[str, dict[str, str | None]] = {}
        self._proposals: dict[str, dict[str, str | None]] = {}

    def run(self, run_id: str, owner: str, person: str | None, terms: str) -> None:
        self._runs[run_id] = {"id": run_id, "owner": owner, "person": person, "terms": terms}

    def proposal(self, name: str, run_id: str) -> None:
        seen = self._proposals.setdefault(name, {"id": name, "run": run_id})
        if seen["run"] != run_id:
            seen["run"] = None

    def flush(self) -> None:
        self._write(_RUNS, _RUN, self._runs)
        self._write(_PROPOSALS, _PROPOSAL, self._proposals)

    def _write(self, statement: str, row: str, by_id: Mapping[str, Mapping[str, str | None]]) -> None:
        tx, rows = self._tx, list(by_id.values())
        shared = {"tenant": tx.tenant, "now": tx.now, "until": tx.now + MEMORY}
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            some = rows[start : start + _ROWS_PER_STATEMENT]
            values = {f"{name}{n}": value for n, one in enumerate(some) for name, value in one.items()}
            tx.run(_prepared(statement, row, len(some)), {**shared, **values})


@lru_cache(maxsize=2 * _ROWS_PER_STATEMENT)
def _prepared(statement: str, row: str, count: int) -> Prepared:
    return Prepared(text(statement.format(",".join(row.format(n) for n in range(count)))))
