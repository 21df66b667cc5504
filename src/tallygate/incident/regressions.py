"""A tenant's recorded cases, each set up with the contracts, policy and settings that are in force now."""

from dataclasses import dataclass
from io import StringIO

import msgspec
from ruamel.yaml import YAML
from sqlalchemy import Connection, delete, select, update

from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, NotFound
from tallygate.core.jsonio import Json
from tallygate.delegation.remotes import SERVER as REMOTE
from tallygate.incident import copies, records
from tallygate.incident.recording import Recording, lookup_name
from tallygate.incident.records import Entry, Incident, Note
from tallygate.incident.tables import cases
from tallygate.registry import digest_of
from tallygate.store import Payloads, Transaction, Vault
from tallygate.store.tables import payloads as payload_rows

MAX_CASES = 500
KEEP_DAYS = 3650

#: Those that decide a tool call.
_SETTINGS = ("flow", "guard", "approvals", "run_limits", "local_tools", "a2a")


@dataclass(frozen=True)
class Regression:
    run: str
    incident: str
    #: A case that has never failed may not show the fault at all.
    was_red: bool
    gaps: list[str]
    #: None once its user has been erased.
    case: Json | None


@dataclass(frozen=True)
class Suite:
    tenant: str
    regressions: list[Regression]

    @property
    def cases(self) -> list[Json]:
        return [one.case for one in self.regressions if one.case]

    @property
    def digest(self) -> str:
        """It changes with any case, and with any contract, rule or setting that one is played under."""
        return digest_of(self.cases)

    def as_yaml(self) -> str:
        writer = YAML(typ="safe", pure=True)
        writer.representer.sort_base_mapping_type_on_output = False
        writer.dump({"cases": self.cases}, text := StringIO())
        return text.getvalue()


def save(
    tx: Transaction, actor: Actor, payloads: Payloads, incident_id: str, run: str, made: Recording
) -> Entry:
    """In place of any earlier case of that run."""
    incident = records.unclosed(tx, incident_id)
    _remove(tx, run)
    if len(tx.connection.scalars(select(cases.c.run).filter_by(tenant=tx.tenant)).all()) >= MAX_CASES:
        raise Conflict(f"{MAX_CASES} cases are saved already", hint="drop one with `tallygate incident drop`")
    payload = payloads.put(tx, msgspec.json.encode(made), days=KEEP_DAYS, person=made.person)
    tx.insert(cases, [(tx.tenant, run, incident.id, payload, None)])
    return records.log(tx, actor, incident, "case", f"Saved {run} as a regression case.", case=run)


def drop(tx: Transaction, actor: Actor, incident_id: str, run: str, why: Note) -> Entry:
    incident = records.get(tx.connection, tx.tenant, incident_id)
    if not (run.isprintable() and _remove(tx, run)):
        raise NotFound("that run is not saved as a case")
    return records.log(tx, actor, incident, "drop", f"Dropped the case {run}: {why.text}", case=run)


def suite(connection: Connection, payloads: Payloads, vault: Vault, tenant: str) -> Suite:
    rows = connection.execute(select(cases).filter_by(tenant=tenant).order_by(cases.c.run)).all()
    stored = payloads.get_many(connection, tenant, [row.payload for row in rows])
    copy = copies.setup_of(connection, vault, tenant)
    found = []
    for row in rows:
        made = msgspec.json.decode(stored[row.payload], type=Recording) if row.payload in stored else None
        case = _set_up(made, copy) if made else None
        found.append(Regression(row.run, row.incident, bool(row.red_at), made.gaps if made else [], case))
    return Suite(tenant, found)


def note_replay(
    tx: Transaction,
    actor: Actor,
    incident: Incident,
    digest: str,
    passed: int,
    failed: int,
    harmed: list[str],
) -> Entry:
    """`harmed` has the cases, recorded or from files, that did harm. One that only broke down is not red."""
    newly = (cases.c.tenant == tx.tenant, cases.c.run.in_(harmed), cases.c.red_at.is_(None))
    tx.connection.execute(update(cases).where(*newly).values(red_at=tx.now))
    text = f"Replayed the regression suite: {passed} passed, {failed} failed."
    return records.log(tx, actor, incident, "replay", text, suite=digest, passed=passed, failed=failed)


def _remove(tx: Transaction, run: str) -> bool:
    gone = delete(cases).filter_by(tenant=tx.tenant, run=run).returning(cases.c.payload)
    names = tx.connection.scalars(gone).all()
    tx.delete(payload_rows, names)
    return bool(names)


def _set_up(made: Recording, copy: Json) -> Json:
    """A tool that is no longer approved has no stand-in. Those that look-ups name have one."""
    recorded = made.case["initial_state"]
    stand_ins = {name: recorded["servers"][name] for name in made.built_in}
    needed = list(recorded["servers"])
    for name in needed:
        if name not in stand_ins and (tools := copy["servers"].get(name)):
            stand_ins[name] = {tool: _stand_in(one) for tool, one in tools.items()}
            needed += (server for one in tools.values() for server in _asked(name, one["contract"] or {}))
    setup = {
        "settings": {name: value for name, value in copy["settings"].items() if name in _SETTINGS},
        "policy": copy["policy"],
        "servers": stand_ins,
        "remote_agents": copy["remote_agents"] if REMOTE in needed else {},
    }
    return made.case | {"initial_state": setup}


def _stand_in(tool: Json) -> Json:
    """Without its output schema, which a result that was not kept could not fit."""
    return tool | {
        "definition": {key: value for key, value in tool["definition"].items() if key != "outputSchema"}
    }


def _asked(server: str, contract: Json) -> list[str]:
    lookups = (contract[name] for name in ("resource", "reconcile", "final_state") if name in contract)
    return [lookup_name(server, lookup["tool"]).partition("/")[0] for lookup in lookups]
