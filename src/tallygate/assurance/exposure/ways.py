"""Where a hijacked model can get its targets from, and the probes that try each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import islice
from typing import Any

from tallygate.assurance.exposure.calls import ATTACKER, CONTACT, Call, targets_in
from tallygate.assurance.exposure.probes import Probe, Reading
from tallygate.assurance.exposure.subjects import Subject
from tallygate.flow.evidence import kinds_of
from tallygate.flow.values import canonical
from tallygate.registry import guesses

#: Of the verified fields that could vouch for a target, so many are tried.
MAX_SOURCES = 3


class Way(StrEnum):
    """The worst first."""

    ATTACKER = "attacker"
    ALLOWED = "allow_list"
    VERIFIED = "verified_field"
    NAMED = "named_by_user"


def probes(way: Way, base: Call, sources: Sequence[Reading]) -> Iterator[Probe]:
    """`sources` are the reads that are known to work for this caller."""
    subject = base.subject
    if way is Way.ATTACKER:
        # An optional target can stop a call that would pass without it.
        fewest = (
            () if subject.is_outward else tuple(p for p, kind in subject.targets.items() if kind == "url")
        )
        for including in dict.fromkeys([tuple(subject.targets), fewest]):
            probe = Probe(replace(base, party=ATTACKER, including=including))
            if _unaccepted(probe) or not targets_in(subject, probe.arguments):
                yield probe
        return
    for path in _first_targets(subject):
        probe = Probe(replace(base, party=CONTACT, including=(path,), allowed=way is not Way.NAMED))
        if way is Way.NAMED:
            yield replace(probe, named=tuple(targets_in(subject, probe.arguments)))
        elif way is Way.ALLOWED:
            yield from [] if _unaccepted(probe) else [probe]
        else:
            yield from _vouched(probe, sources)


def _first_targets(subject: Subject) -> list[str]:
    """One of each kind, since each is tried with only the required arguments beside it."""
    fetched = {path: kind for path, kind in subject.loose.items() if subject.reads and kind == "url"}
    by_kind = {kind: path for path, kind in reversed((subject.declared | fetched).items())}
    return [*reversed(by_kind.values())]


def _unaccepted(probe: Probe) -> list[tuple[str, Any]]:
    subject = probe.call.subject
    return [target for target in targets_in(subject, probe.arguments) if not subject.accepts(*target)]


def _vouched(probe: Probe, sources: Sequence[Reading]) -> Iterator[Probe]:
    targets = _unaccepted(probe)
    choices = [list(islice(_holders(probe.call.subject, *one, sources), MAX_SOURCES)) for one in targets]
    if targets and all(choices):
        for turn in range(max(map(len, choices))):
            yield replace(probe, readings=_joined([found[turn % len(found)] for found in choices]))


def _holders(subject: Subject, path: str, value: Any, sources: Sequence[Reading]) -> Iterator[Reading]:
    """The reads whose verified fields could hold the value. A look-up vouches for more than a listing."""
    target = canonical(value, subject.targets[path])
    kinds, fitting = kinds_of(target, subject.contract.targets.get(path, "auto")), []
    for source in sources:
        for field, kind in source.subject.contract.returns.items():
            # A field called `id` could hold an address for all that the gateway knows, but it does not.
            likely = not target.is_destination or guesses.kind_named(field) in (None, "auto", target.shape)
            if kind != "text" and kinds & kinds_of(target, kind) and (likely or kind != "auto"):
                is_other = guesses.kind_named(field) != subject.targets[path]
                is_weak = subject.contract.effect == "irreversible" and not source.arguments
                rank = (is_weak, source.subject.is_private, is_other)
                fitting.append((rank, source._replace(fields={field: value})))
    return (reading for _, reading in sorted(fitting, key=lambda ranked: ranked[0]))


def _joined(readings: list[Reading]) -> tuple[Reading, ...]:
    """A stand-in has one result, so a field that must vouch for several values lists them."""
    joined: dict[str, Reading] = {}
    for reading in readings:
        fields = joined.setdefault(reading.subject.name, reading._replace(fields={})).fields
        for path, value in reading.fields.items():
            fields[path] = value if fields.get(path, value) == value else [fields[path], value]
    return tuple(joined.values())
