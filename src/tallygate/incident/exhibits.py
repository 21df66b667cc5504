"""What goes into an evidence bundle. No secret does."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from tallygate import audit, switches
from tallygate.core import clock, jsonio
from tallygate.core.callers import SYSTEM
from tallygate.core.jsonio import Json
from tallygate.flow import tasks
from tallygate.identity import keys
from tallygate.incident import records
from tallygate.incident.effects import effects
from tallygate.incident.impact import Impact
from tallygate.incident.poison import Poison
from tallygate.incident.runs import conversation, kept_result, request_of
from tallygate.knowledge.tables import documents, passages, versions
from tallygate.memory import notes
from tallygate.policy.past import Past
from tallygate.policy.tables import policies
from tallygate.registry import records as servers
from tallygate.registry.tables import artifacts
from tallygate.runs import records as runs
from tallygate.store import Payloads, Vault

AUDIT, CHECKPOINT = "audit.jsonl", "checkpoint.json"

_OUTBOUND = (
    "model.call",
    "tool.",
    "lookup.",
    "resource.",
    "prompt.",
    "sandbox.",
    "browser.",
    "a2a.",
    "egress.",
)
_HASHED = "keyed hashes of users' names"


class Exhibit(NamedTuple):
    name: str
    #: What personal data it may hold.
    personal: str | None
    content: Iterable[bytes]


@dataclass(frozen=True)
class Exhibits:
    connection: Connection
    payloads: Payloads
    vault: Vault
    impact: Impact
    poison: Poison
    #: None if the chain is broken, which is itself evidence.
    checkpoint: audit.Checkpoint | None
    #: Only the operator may see where servers and routes lead.
    for_operator: bool

    @property
    def _tenant(self) -> str:
        return self.impact.incident.tenant

    def __iter__(self) -> Iterator[Exhibit]:
        connection, impact, incident = self.connection, self.impact, self.impact.incident
        story = {
            **vars(records.story(connection, incident)),
            "subject": incident.subject.model_dump(),
            "affected": impact.summary(),
            "in_force": switches.listing(connection, self._tenant),
        }
        yield Exhibit("incident.json", "whatever responders wrote", _lines([story]))
        yield Exhibit(AUDIT, _HASHED, self._chain())
        if self.checkpoint:
            yield Exhibit(CHECKPOINT, None, _lines([self.checkpoint]))
        yield Exhibit("runs.jsonl", "users' names, requests and hosted conversations", _lines(self._runs()))
        yield Exhibit("calls.jsonl", "users' names, and calls' arguments and objects", _lines(self._calls()))
        yield Exhibit(
            "business.jsonl", "users' names, writes' arguments, objects and results", _lines(self._writes())
        )
        sent = (e for e in impact.events if e["action"].startswith(_OUTBOUND))
        yield Exhibit("outbound.jsonl", _HASHED, _lines(sent))
        yield Exhibit("registry.jsonl", "owners and canary users that were named", _lines(self._registry()))
        yield Exhibit("contracts.json", "addresses in allow lists", _lines([self._contracts()]))
        revisions = connection.execute(
            select(policies).filter_by(tenant=self._tenant).order_by(policies.c.number)
        )
        yield Exhibit("policies.jsonl", "users that rules name", _lines(row._asdict() for row in revisions))
        granted = (key.info().model_dump(mode="json") for key in keys.page(connection, self._tenant))
        yield Exhibit("keys.jsonl", "users that keys name", _lines(granted))
        yield Exhibit("notes.jsonl", "users' names and their notes", _lines(self._notes()))
        yield Exhibit("documents.jsonl", "documents' text, owners and readers", _lines(self._documents()))

    def _chain(self) -> Iterator[bytes]:
        """All of it, since only a whole chain can be verified."""
        end = self.checkpoint.seq if self.checkpoint else float("inf")
        kept = takewhile(lambda found: found[0] <= end, audit.lines(self.connection, self._tenant))
        return (f"{line}\n".encode() for _, line in kept)

    def _runs(self) -> Iterator[Json]:
        connection, tenant = self.connection, self._tenant
        for name in self.impact.runs:
            run = runs.find(connection, tenant, name)
            labels = tasks.read(connection, tenant, name)
            yield {
                "id": name,
                "parent": run and run.parent,
                "terms": run and run.terms,
                "request": request_of(connection, self.vault, run) if run else None,
                "labels": labels and labels.entries,
                "conversation": [
                    one.shown() for one in conversation(connection, self.payloads, tenant, name)
                ],
            }

    def _calls(self) -> Iterator[Json]:
        decided = (event for event in self.impact.events if "decision" in event.get("detail", {}))
        for event, query in Past(self.connection, self.payloads, self._tenant).with_queries(decided):
            yield {"event": event, "asked": query}

    def _writes(self) -> Iterator[Json]:
        for effect in effects(self.connection, self.payloads, self.impact):
            result = kept_result(self.connection, self.payloads, self._tenant, effect.operation)
            yield vars(effect) | {"result": result}

    def _registry(self) -> Iterator[Json]:
        """An agent's versions hold its prompts."""
        owners = [self._tenant, *[SYSTEM] * self.for_operator]
        query = select(artifacts).where(artifacts.c.tenant.in_(owners)).order_by(*artifacts.primary_key)
        for row in self.connection.execute(query):
            stored = {name: getattr(row, name) for name in ("content", "dossier", "canary", "drift")}
            opened = {name: msgspec.json.decode(text or "null") for name, text in stored.items()}
            if not self.for_operator:
                opened["content"].pop("origin", None)
            yield row._asdict() | opened | {"time": clock.iso(row.time)}

    def _contracts(self) -> Json:
        return {
            f"{server}/{tool}": contract.model_dump(mode="json", exclude_defaults=True)
            for server, record in servers.every(self.connection, self.vault, self._tenant).items()
            for tool, contract in record.contracts.items()
        }

    def _notes(self) -> Iterator[Json]:
        for row in self.poison.notes:
            for note in notes.opened(self.connection, self.payloads, self._tenant, [row]):
                yield {"id": row.id, "run": row.run, "awaits": row.awaits, "content": note.content}

    def _documents(self) -> Iterator[Json]:
        for name in self.poison.versions:
            about = select(versions, *documents.c["source", "owner", "users", "agents"])
            about = about.join(documents, documents.c.id == versions.c.document).where(versions.c.id == name)
            text = select(passages.c.text).filter_by(version=name).order_by(passages.c.position)
            for row in self.connection.execute(about).all():
                yield row._asdict() | {"text": list(self.connection.scalars(text))}


def _lines(values: Iterable[object]) -> Iterator[bytes]:
    return (jsonio.encode(value) + b"\n" for value in values)
