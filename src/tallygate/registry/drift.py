"""Records how an upstream has moved away from its pins, once for each difference."""

import re
from collections import Counter

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.config.switches import Kind as Switch
from tallygate.core.callers import GATEWAY
from tallygate.identity import tenants
from tallygate.registry import items, monitoring, records
from tallygate.registry.items import Digests
from tallygate.registry.records import Record, Server
from tallygate.registry.versions import digest_of
from tallygate.store import Transaction, Vault

#: Past differences that are remembered, so that an upstream that flips back and forth adds no events.
MAX_REMEMBERED = 1000


def observe(tx: Transaction, vault: Vault, server: Server, seen: Digests) -> Record | None:
    """Returns the record from before, or None if the reading came from settings that have been replaced."""
    record = records.find(tx.connection, vault, tx.tenant, server.name)
    if record is None or record.server.digest != server.digest:
        return None
    if record.seen != seen:
        records.change(tx, server.name, seen=seen, noted=note(tx, record, seen))
        if (trial := record.as_canary) and _moved_away(trial, seen):
            monitoring.end_canary(tx, record.artifact, "drift")
    return record


def marks(pinned: Digests, seen: Digests) -> dict[str, str]:
    """For each item that differs, a short name for that very difference."""
    changed = items.differences(pinned, seen)
    return {key: digest_of([key, pinned.get(key), seen.get(key)])[:24] for key in changed}


def note(tx: Transaction, record: Record, seen: Digests) -> list[str]:
    """Audits the differences that are not on record yet, and returns all that now are."""
    record = record if record.approval else record.as_canary or record
    if record.approval is None:
        return []
    name, noted = record.server.name, set(record.noted)
    changes, current = items.differences(record.pinned, seen), marks(record.pinned, seen)
    new = sorted(key for key, mark in current.items() if mark not in noted)
    for key in new:
        kind, item = items.kind_and_name(key)
        audit.record(
            tx,
            GATEWAY,
            f"{kind}.drift.{changes[key]}",
            resource=f"{name}/{printable(item)}" if item else name,
            detail={"pinned": record.pinned.get(key), "found": seen.get(key)},
        )
    if new:
        counts = Counter(f"{items.kind_and_name(key)[0]} {changes[key]}" for key in new)
        summary = ", ".join(f"{what} ({count})" for what, count in counts.items())
        isolate = tenants.get(tx.connection, tx.tenant).settings.registry.on_drift == "isolate"
        monitoring.mark_drifted(tx, record.artifact, summary, digest_of(new), hold=isolate)
        raise_alert(
            tx,
            "server.drift",
            f"{name} differs from its review: {summary}. See: tallygate server review {tx.tenant}/{name}",
            # A definition that is different at every reading alerts once.
            occasion=digest_of([name, record.approval.number, new]),
            about={Switch.SERVER: name},
        )
    open_marks = set(current.values())
    return [mark for mark in record.noted if mark not in open_marks][-MAX_REMEMBERED:] + sorted(open_marks)


def _moved_away(record: Record, seen: Digests) -> bool:
    """What differed from the pins already when they were approved does not count."""
    return not marks(record.pinned, seen).items() <= marks(record.pinned, record.seen or {}).items()


def printable(name: str) -> str:
    """An upstream chooses its names, and nothing can be taken out of the record again."""
    return name if re.fullmatch(r"[\w.:/-]{1,128}", name, re.ASCII) else f"#{digest_of(name)[:16]}"
