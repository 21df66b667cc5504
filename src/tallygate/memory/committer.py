"""The way from a candidate to a note, under the tenant's lock."""

from dataclasses import dataclass
from functools import partial

import msgspec

from tallygate import audit, poisoning
from tallygate.config.contracts import Contract
from tallygate.config.memory import Memory
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.decisions import Decision, Signals, Verdict
from tallygate.core.errors import Forbidden, Refusal
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass
from tallygate.flow import Flow
from tallygate.flow.labels import Labels, highest
from tallygate.memory import conflicts, consent, provenance, tables
from tallygate.memory.candidates import Candidate
from tallygate.memory.index import Index
from tallygate.memory.namespaces import agent_of
from tallygate.memory.notes import Awaits, Content, Note, Row
from tallygate.policy import Point, Policy, Query
from tallygate.store import Payloads, Transaction

_COMMIT = Contract()


@dataclass(frozen=True)
class Committer:
    payloads: Payloads
    index: Index
    flow: Flow

    def take(self, rules: Memory, policy: Policy, candidate: Candidate, tx: Transaction) -> Json | Refusal:
        caller = candidate.caller
        record = partial(audit.record, tx, caller.actor, "memory.write", run=caller.run)
        same = conflicts.duplicate(tx.connection, candidate)
        if not same:
            poisoning.note_added(tx, poisoning.Store.MEMORY, _writer_name(caller), candidate.sketch)
        note = self._judge(tx, rules, policy, candidate)
        if isinstance(note, Refusal):
            record("rejected", reasons=[note.code])
            return note
        if same:
            record("duplicate", resource=same.id)
            return _receipt(same, ["duplicate"])
        if full := conflicts.no_room(tx, rules, note.row):
            record("rejected", reasons=[full.code])
            return full
        row, replaced = self._store(tx, note, candidate.days)
        detail = {"namespace": row.namespace, "purpose": candidate.purpose, "replaced": replaced}
        receipt = _receipt(row, note.content.reasons)
        record(receipt["status"], resource=row.id, reasons=note.content.reasons, detail=detail)
        return receipt

    def _judge(self, tx: Transaction, rules: Memory, policy: Policy, candidate: Candidate) -> Note | Refusal:
        """Secrets, the namespace, retention, consent, conflicts, and last the policy."""
        caller, namespace = candidate.caller, candidate.namespace
        if candidate.secret:
            return Forbidden("the note holds a key, token or password, which is never kept", code="secret")
        labels = self.flow.labels_now(tx, caller)
        if namespace.shared and provenance.may_hold_private_text(labels):
            return Forbidden(
                "this task has read a private note or document, and cannot write to shared memory",
                code="private_to_shared",
            )
        carried = Labels(provenance.carried(labels))
        limits = (label.expires_at for label in carried.entries if label.expires_at)
        expires_at = min([tx.now + candidate.days * clock.DAY, *limits])
        if expires_at <= tx.now:
            return Forbidden("this task has read data that may no longer be used", code="data_expired")
        choice = consent.choice_of(tx.connection, tx.tenant, caller.actor.user)
        weighed = consent.weigh(rules, choice, personal=candidate.personal, shared=namespace.shared)
        if isinstance(weighed, Refusal):
            return weighed
        given_by, asked = weighed
        holds = {"consent_needed": asked} if asked else {}
        if conflicts.contests(tx.connection, self.index, candidate, tainted=carried.tainted):
            holds["conflict"] = Awaits.REVIEWER if namespace.shared else Awaits.USER
        data_class = highest(
            labels.data_class, DataClass.CONFIDENTIAL if candidate.personal else DataClass.INTERNAL
        )
        decision = _decide(policy, candidate, labels, data_class, "conflict" in holds, tx.now)
        if decision.verdict is Verdict.DENY:
            return Forbidden("the policy does not let this be remembered", code=decision.reasons[0])
        if decision.verdict is not Verdict.ALLOW:
            # An injected note is written to talk its user round as well.
            to_user = decision.verdict is Verdict.CONFIRM and not (namespace.shared or candidate.injection)
            holds |= dict.fromkeys(decision.reasons, Awaits.USER if to_user else Awaits.REVIEWER)
        awaits = Awaits.REVIEWER if Awaits.REVIEWER in holds.values() else Awaits.USER
        row = Row(
            id=new_id("mem"),
            tenant=tx.tenant,
            namespace=namespace.key,
            person=caller.actor.user,
            digest=candidate.digest,
            topic=candidate.topic_digest,
            shared=namespace.shared,
            personal=candidate.personal,
            tainted=carried.tainted,
            awaits=awaits.value if holds else None,
            consent=given_by,
            run=caller.run,
            payload="",
            words=len(candidate.words),
            expires_at=expires_at,
        )
        said = (candidate.text, candidate.topic, candidate.purpose, data_class, carried.entries)
        return Note(row, Content(*said, caller.user, agent_of(caller), caller.actor.id, tx.now, list(holds)))

    def _store(self, tx: Transaction, note: Note, days: int) -> tuple[Row, list[str]]:
        content = note.content
        payload = self.payloads.put(tx, msgspec.json.encode(content), days=days, person=note.row.person)
        row = note.row._replace(payload=payload)
        tx.insert(tables.notes, [row])
        writers = filter(None, [content.credential, content.agent and f"agent:{content.agent}"])
        self.index.add_sources(tx, row, [*writers, *content.sources])
        if row.awaits:
            return row, []
        self.index.add_words(tx, note)
        return row, conflicts.replace_topic(tx, row)


def _decide(
    policy: Policy, candidate: Candidate, labels: Labels, data_class: DataClass, conflict: bool, now: int
) -> Decision:
    """The call itself was judged on its arguments. This is judged on what the gateway found."""
    facts = {
        "text": candidate.text,
        "purpose": candidate.purpose,
        "days": candidate.days,
        "personal_data": candidate.personal,
        "shared": candidate.namespace.shared,
        "conflict": conflict,
    }
    # Its one target is the namespace, which the credential vouches for.
    signals = Signals(
        labels.tainted, data_class, labels.public_input, labels.injection or candidate.injection, targets=1
    )
    query = Query.call(candidate.caller, "memory", "commit", _COMMIT, facts, signals, point=Point.MEMORY)
    return policy.decide(query, now)


def _writer_name(caller: Caller) -> str:
    """As `erase --source` takes it."""
    return f"agent:{agent_of(caller)}" if caller.agent else caller.actor.id


def _receipt(row: Row, reasons: list[str]) -> Json:
    state = {"status": "held", "waits_for": row.awaits} if row.awaits else {"status": "committed"}
    return {"id": row.id, **state, "reasons": reasons, "expires_at": clock.iso(row.expires_at)}
