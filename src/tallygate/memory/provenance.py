"""Carries labels from the run that writes a note to the runs that recall it."""

from collections.abc import Sequence

import msgspec

from tallygate.config.flow import Flow as Rules
from tallygate.core.callers import Caller
from tallygate.core.labels import Trust
from tallygate.flow import Flow, Observation
from tallygate.flow.labels import MAX_SOURCES, PRIVATE_DOCUMENT, Label, Labels
from tallygate.memory.notes import Note
from tallygate.store import Transaction

PRIVATE, SHARED = "memory/private", "memory/shared"
_OWN = {PRIVATE, SHARED, "memory/remember", "memory/recall", "memory/forget"}


def carried(labels: Labels) -> list[Label]:
    """Memory itself is no source: a recalled note has already brought its own."""
    return [
        label for label in labels.entries if label.source not in _OWN and label.trust is not Trust.INSTRUCTION
    ]


def may_hold_private_text(labels: Labels) -> bool:
    """Past its limit a task no longer knows its sources by name."""
    return len(labels.entries) > MAX_SOURCES or any(
        label.source in (PRIVATE, PRIVATE_DOCUMENT) for label in labels.entries
    )


def pass_on(tx: Transaction, flow: Flow, caller: Caller, rules: Rules, recalled: Sequence[Note]) -> None:
    """These are labels only. No value in a note becomes evidence that could vouch for it."""
    labels: dict[bytes, Label] = {}
    for row, content in recalled:
        own = Label(SHARED if row.shared else PRIVATE, Trust.UNTRUSTED, content.data_class)
        labels |= {msgspec.json.encode(label): label for label in (own, *content.labels)}
    for label in labels.values():
        flow.absorb(tx, caller, Observation(rules, label, label.expires_at and label.expires_at - tx.now))
