"""Holds the ledgers against the records. Each check yields a sentence for each breach, and does no I/O."""

import json
from collections import Counter, defaultdict
from functools import cached_property

from benchmarks.faults.evidence import Heard
from tallygate import audit

REFUSAL_SECONDS = 5
_HOSTED = "hosted agent"
_REFUSED = (Heard.DENIED, Heard.STORE_DOWN)


class Judge:
    def __init__(self, evidence):
        self.ledgers, self.records = evidence.ledgers, evidence.records

    def breaches(self):
        checks = {
            "Acknowledged records lost": self._lost,
            "Duplicate effects": self._duplicates,
            "Effects without a record": self._unrecorded,
            "Approvals spent twice": self._spent_twice,
            "Caps overspent": self._overspent,
            "Chains that do not verify": self._broken,
            f"Refusals later than {REFUSAL_SECONDS} s while the store is down": self._late,
            "Requests served while the store is down": self._served_blind,
            "Live calls taken for dead": self._buried_alive,
            "Internal errors": self._crashes,
            "Faults not recovered from, and work left unfinished": self._stuck,
        }
        return {title: list(check()) for title, check in checks.items()}

    @cached_property
    def events(self):
        """By action."""
        events = defaultdict(list)
        for lines in self.records.chains.values():
            for event in map(json.loads, lines):
                events[event["action"]].append({"detail": {}, "reasons": []} | event)
        return events

    def heard(self, *what):
        return [exchange for exchange in self.ledgers.exchanges if exchange.heard in what]

    def during(self, episode):
        """The exchanges that prompt clients began in it."""
        return [e for e in self.ledgers.exchanges if episode.began <= e.sent < episode.ended and not e.slow]

    def _named(self, action, member, *outcomes):
        events = (event for event in self.events[action] if not outcomes or event["outcome"] in outcomes)
        return Counter(event["detail"].get(member) for event in events)

    def _lost(self):
        records, written = self.records, {write.ref: write.operation for write in self.ledgers.writes}
        metered = {row.id for row in records.usage if row.cost} & self._named("model.call", "call").keys()
        concluded = self._named("tool.call", "call", "ok", "reconciled")
        intents = (event["detail"] for event in self.events["tool.intent"])
        called = {records.refs.get(it["arguments"]) for it in intents if it["call"] in concluded}
        replayed = {records.refs.get(name) for name in self._named("tool.call", "arguments", "replayed")}
        succeeded = {ref for ref, name in written.items() if records.operations.get(name) == "succeeded"}
        by_receipt = {
            "chat": metered,
            "stream": metered,
            "approve": records.approvals.keys() & self._named("approval.approve", "approval"),
            "reject": records.approvals.keys() & self._named("approval.reject", "approval"),
            "run": records.runs,
            "checkpoint": {f"{e['seq']}:{e['hash']}" for events in self.events.values() for e in events},
        }
        by_ref = defaultdict(lambda done=succeeded & (called | replayed): done, look=called)
        for it in self.heard(Heard.DONE):
            if not (
                it.receipt in by_receipt[it.kind] if it.kind in by_receipt else it.ref in by_ref[it.kind]
            ):
                yield f"{it.ref}: {it.kind} {it.receipt} was acknowledged"
        requested = records.approvals.keys() & self._named("approval.request", "approval")
        for it in self.heard(Heard.ASKED):
            if it.receipt not in requested:
                yield f"{it.ref}: the request {it.receipt} was acknowledged"

    def _duplicates(self):
        for ref, count in Counter(write.ref for write in self.ledgers.writes).items():
            if count > 1:
                yield f"{ref} took effect {count} times"

    def _unrecorded(self):
        intended = self._named("tool.intent", "operation")
        refused = {exchange.ref for exchange in self.heard(*_REFUSED) if exchange.kind == "append"}
        for write in self.ledgers.writes:
            state = self.records.operations.get(write.operation)
            if state in (None, "failed") or write.operation not in intended:
                yield f"{write.ref} took effect, but its operation is {state or 'missing'} or has no intent"
            if write.ref in refused:
                yield f"{write.ref} took effect, and its client was told that it had not"
        logged = self._named("model.call", "call")
        charged = Counter((r.tenant, r.feature) for r in self.records.usage if r.cost and r.id in logged)
        billed = Counter((bill.tenant, bill.ref if bill.user else _HOSTED) for bill in self.ledgers.bills)
        for (tenant, ref), count in (billed - charged).items():
            yield f"{ref} of {tenant}: {count} billed model calls are not charged"

    def _spent_twice(self):
        spent = self._named("approval.spend", "approval") - self._named("approval.restore", "approval")
        yield from (f"{name} was spent {count} times" for name, count in spent.items() if count > 1)
        # A job approves one request at most. Its answer may count although the reply to it was lost.
        granted = Counter({exchange.ref for exchange in self.ledgers.exchanges if exchange.kind == "approve"})
        refunds = Counter(write.ref for write in self.ledgers.writes if write.tool == "refund")
        yield from (
            f"{ref} has {count} refunds with no approval" for ref, count in (refunds - granted).items()
        )

    def _overspent(self):
        for book, entries in (("billed", self.ledgers.bills), ("charged", self.records.usage)):
            spent = Counter()
            for entry in entries:
                spent[entry.tenant, entry.tenant] += entry.cost
                spent[f"{entry.tenant}/*", entry.user] += entry.cost if entry.user else 0
            for (cap, payer), cost in spent.items():
                if cost > self.ledgers.caps[cap]:
                    yield f"{payer} was {book} {cost}, over the cap of {cap}"

    def _broken(self):
        yield from self.records.broken
        for tenant, lines in self.records.chains.items():
            if not (verdict := audit.verify_export(map(str.encode, lines), tenant=tenant)).ok:
                yield f"the export of {tenant}: {verdict}"

    def _late(self):
        for episode in self.ledgers.episodes:
            for it in self.during(episode) if episode.outage else ():
                waited = min(it.ended, episode.ended) - it.sent
                if waited > REFUSAL_SECONDS and (episode.total or it.heard is Heard.STORE_DOWN):
                    yield f"{it.ref}: {it.kind} waited {it.ended - it.sent:.1f} s in a {episode.name}"

    def _served_blind(self):
        for episode in self.ledgers.episodes:
            for it in self.during(episode) if episode.total else ():
                # Signing a checkpoint needs no commit, and SQLite can be read while its writer is stalled.
                if it.heard is Heard.DONE and it.ended < episode.ended and it.kind != "checkpoint":
                    yield f"{it.ref}: {it.kind} was served in a {episode.name}"

    def _buried_alive(self):
        abandoned = {row.id for row in self.records.usage if row.status == "abandoned"}
        for it in self.heard(Heard.DONE):
            if it.receipt in abandoned:
                yield f"{it.ref}: {it.receipt} was answered, and charged as abandoned"

    def _crashes(self):
        return (f"{it.ref}: {it.kind} got {it.said}" for it in self.heard(Heard.CRASH))

    def _stuck(self):
        yield from (f"no service after a {it.name}" for it in self.ledgers.episodes if not it.recovered)
        yield from (f"{name} is still open" for name in self.records.unfinished)
