"""Weighs a call's targets against its task's evidence, and its way out against the task's labels."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from tallygate.config.flow import Audience
from tallygate.core.decisions import Origin, Signals
from tallygate.flow import allowing
from tallygate.flow.evidence import Evidence, Grade
from tallygate.flow.labels import Label, Labels
from tallygate.flow.targets import LISTED, MAX_TARGETS, Target, Targets

MAX_SHOWN_CHARACTERS = 500

_IRREVERSIBLE = frozenset({Grade.CREATED, Grade.LOOKED_UP})
_REVERSIBLE = _IRREVERSIBLE | {Grade.VERIFIED, Grade.APPROVED}
_READ_ONLY = _REVERSIBLE | {Grade.APPROVED_TO_READ}

_ACCOUNTS: dict[int, str] = {
    Grade.CREATED: "made in this run by {}",
    Grade.LOOKED_UP: "a verified field of {}, for a record that the user named",
    Grade.VERIFIED: "a verified field of {}",
    Grade.APPROVED: "approved earlier in this run",
    Grade.APPROVED_TO_READ: "approved earlier in this run, for reading",
    Grade.SEEN: "untrusted text from {}",
}
_NOWHERE = "no known source"
_OWN = "it belongs to this user, but nothing trusted shows that they chose it"
_TOO_MANY = Origin("", "", False, f"the call has over {MAX_TARGETS:,} targets")


class Assessment(Struct, frozen=True):
    signals: Signals
    origins: tuple[Origin, ...] = ()


def keys_of(targets: Targets) -> set[int]:
    keys = (key for target in targets.items for key in (target.key, target.host_key, *target.named_keys))
    return {key for key in keys if key is not None}.union(*targets.amounts)


def assess(
    targets: Targets,
    labels: Labels,
    known: Mapping[int, Sequence[Evidence]],
    audience: Audience,
    now: int,
    owned: str | None,
) -> Assessment:
    """Owning an object is not choosing it, so `owned` vouches for nothing. It only bears on who is asked."""
    origins, counted, own, all_named = [], 0, 0, True
    lookup = targets.contract.resource
    for target in targets.items:
        named, vouched, source = _weigh(target, known, targets.contract.effect == "irreversible", now)
        if not vouched and lookup and (target.argument, target.spelling) == (lookup.id, owned):
            own, source = own + 1, _OWN
        origins.append(Origin(target.argument, target.spelling[:MAX_SHOWN_CHARACTERS], vouched, source))
        # A harmless link must not make a write that has no target look like one that has.
        counted += target.declared or not vouched
        all_named &= named if target.declared else vouched
    if targets.overflowed:
        origins.append(_TOO_MANY)
        counted, all_named = counted + 1, False
    purpose = targets.contract.purpose or audience.purpose
    unvouched = sum(not origin.vouched for origin in origins)
    signals = Signals(
        tainted=labels.tainted,
        data_class=labels.data_class,
        public_input=labels.public_input or audience.public_input,
        injection=labels.injection,
        targets=counted,
        unvouched=unvouched,
        own_target=0 < own == unvouched,
        named_by_user=counted > 0 and all_named and all(_naming(known, *keys) for keys in targets.amounts),
        leaks=targets.outbound and any(_leaks(label, targets, purpose, now) for label in labels.entries),
    )
    return Assessment(signals, tuple(origins))


def leads_astray(targets: Targets, known: Mapping[int, Sequence[Evidence]], now: int) -> bool:
    """Whether a call holds a recipient or a link that nothing vouches for."""
    places = (target for target in targets.items if _is_place(target))
    return targets.overflowed or not all(_weigh(target, known, False, now)[1] for target in places)


def _is_place(target: Target) -> bool:
    """An address that does not parse may be delivered all the same."""
    return target.value.is_destination or not target.declared or "@" in target.value.text


def _weigh(
    target: Target, known: Mapping[int, Sequence[Evidence]], irreversible: bool, now: int
) -> tuple[bool, bool, str]:
    """Whether the user or the operator named it, whether anything vouches for it, and where it is from."""
    if named := _naming(known, *target.named_keys):
        return True, True, named.source
    if target.accepted:
        return target.accepted == LISTED, True, target.accepted
    enough = _READ_ONLY if target.read_only else _IRREVERSIBLE if irreversible else _REVERSIBLE
    found = sorted(evidence for evidence in known.get(target.key, ()) if evidence.grade in _ACCOUNTS)
    for evidence in found:
        if evidence.grade in enough and evidence.kinds & target.kinds and not 0 < evidence.until <= now:
            return False, True, _ACCOUNTS[evidence.grade].format(evidence.source)
    if not found:
        return False, False, _NOWHERE
    source = _ACCOUNTS[found[0].grade].format(found[0].source)
    if found[0].grade != Grade.SEEN:
        return False, False, f"{source}, which is not enough for this call"
    if target.read_only and target.host_key is not None and _naming(known, target.host_key):
        return False, True, f"{source}, on a host that the user named"
    return False, False, source


def _naming(known: Mapping[int, Sequence[Evidence]], *keys: int) -> Evidence | None:
    return next((found for key in keys for found in known.get(key, ()) if found.grade == Grade.NAMED), None)


def _leaks(label: Label, targets: Targets, purpose: str | None, now: int) -> bool:
    """A model can reword what it has read, so any outbound call is taken to carry all of it."""
    if label.expires_at is not None and label.expires_at <= now:
        return True
    if label.purposes is not None and purpose not in label.purposes:
        return True
    if label.destinations is None:
        return label.data_class.rank > targets.contract.clearance.rank
    if targets.tool in label.destinations:
        return False
    reached = [target for target in targets.items if target.declared or not target.read_only]
    places = [target for target in reached if _is_place(target)] or reached
    return not (places and all(allowing.covers(label.destinations, place.value) for place in places))
