"""Checks a chain, in the store or in an export, and names the first record that is wrong."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Column, ColumnElement, Connection, func, select, type_coerce
from sqlalchemy.types import NullType

from tallygate.audit.chain import GENESIS, link
from tallygate.audit.cuts import Broken, Gap
from tallygate.audit.tables import events, heads
from tallygate.core import jsonio
from tallygate.core.errors import Refusal, quoted

_PAGE = 10_000
#: Signing reads this many events before the last checkpoint again, so a short chain is always read whole.
REREAD = 1000


class Anchor(NamedTuple):
    """An event that the chain must hold, and who says so."""

    tenant: str
    seq: int
    hash: str
    source: str = "the checkpoint"


@dataclass(frozen=True)
class Verdict:
    ok: bool
    tenant: str | None
    #: The `seq` of the last event that is sound, and its hash.
    events: int
    head: str
    #: The newest event that a checkpoint vouched for.
    checkpoint: int | None = None
    first_bad: int | None = None
    problem: str | None = None
    #: How many events at the start retention has removed, on the word of a signed anchor.
    pruned: int = 0


class _Place(msgspec.Struct):
    tenant: str
    seq: int
    run: str | None = None


_place = msgspec.json.Decoder(_Place).decode
_Record = tuple[bytes, str, _Place]


def verify_store(
    connection: Connection, tenant: str, anchors: Sequence[Anchor] = (), pinned_key: str | None = None
) -> Verdict:
    """With no `pinned_key`, a chain that was pruned does not verify."""
    # The head is read first: events that are added meanwhile extend it, and do not contradict it.
    head = _head(connection, tenant)
    if head is None:
        return Verdict(False, tenant, 0, GENESIS.hex(), first_bad=1, problem="the chain's head is missing")
    oldest = select(func.min(events.c.seq)).where(events.c.tenant == tenant)
    while True:
        start = connection.scalar(oldest)
        verdict = _walk(_stored(connection, tenant), tenant, anchors, [head], pinned_key)
        # Retention may have overtaken the walk, which then saw a gap.
        if verdict.ok or connection.scalar(oldest) == start:
            return verdict


def verify_growth(connection: Connection, last: Anchor) -> Verdict | None:
    """Checks that the chain extends `last`, whose hash stands for all before it. None if that is in doubt."""
    head, after = _head(connection, last.tenant), last.seq - REREAD
    stored = select(_as_stored(events.c.hash)).where(events.c.tenant == last.tenant, events.c.seq == after)
    previous = connection.scalar(stored)
    if head is None or type(previous) is not bytes:
        return None
    records = _stored(connection, last.tenant, events.c.seq > after)
    verdict = _walk(records, last.tenant, [last], [head], None, (after, previous))
    return verdict if verdict.ok else None


def verify_export(
    lines: Iterable[bytes],
    anchors: Sequence[Anchor] = (),
    tenant: str | None = None,
    pinned_key: str | None = None,
) -> Verdict:
    return _walk(_exported(lines), anchors[0].tenant if anchors else tenant, anchors, [], pinned_key)


def _walk(
    records: Iterator[_Record],
    tenant: str | None,
    checkpoints: Sequence[Anchor],
    others: Sequence[Anchor],
    pinned_key: str | None,
    start: tuple[int, bytes] = (0, GENESIS),
) -> Verdict:
    anchors = [*checkpoints, *others]
    anchored: dict[int, list[Anchor]] = {}
    for anchor in anchors:
        anchored.setdefault(anchor.seq, []).append(anchor)
    (count, previous), gap = start, None
    try:
        for body, claimed, place in records:
            tenant = tenant or place.tenant
            digest = link(previous, body)
            if not count and place.seq > 1:
                gap = Gap(place.seq, body, claimed, pinned_key)
                count, digest = gap.pruned, gap.claimed
            if place.tenant != tenant or place.seq != count + 1 or digest.hex() != claimed:
                raise _fault(place, tenant, count + 1, gap)
            if place.seq in anchored:
                _check_anchors(anchored[place.seq], claimed)
            if gap:
                gap.look_at(body)
            count, previous = place.seq, digest
        if gap:
            _check_anchors(anchored.get(gap.pruned, ()), gap.close(), gap.pruned)
        _check_end(anchors, count)
    except (Broken, Refusal, msgspec.MsgspecError) as error:
        if isinstance(error, Broken) and error.record:
            count, previous = error.record - 1, GENESIS
        return Verdict(False, tenant, count, previous.hex(), first_bad=count + 1, problem=str(error))
    pruned = gap.pruned if gap else 0
    vouched = max((checkpoint.seq for checkpoint in checkpoints if checkpoint.seq >= pruned), default=None)
    return Verdict(True, tenant, count, previous.hex(), vouched, pruned=pruned)


def _fault(place: _Place, tenant: str, expected: int, gap: Gap | None) -> Broken:
    if place.tenant != tenant:
        return Broken(f"it belongs to {quoted(place.tenant)}, not {quoted(tenant)}")
    if gap and place.seq <= gap.pruned:
        return gap.unexcused()
    if place.seq != expected:
        return Broken(f"it is missing or out of order: record {place.seq} stands in its place")
    return Broken("its content does not match its hash")


def _check_end(anchors: Sequence[Anchor], count: int) -> None:
    for anchor in anchors:
        if anchor.seq > count:
            raise Broken(f"the chain ends before it, but {anchor.source} has {anchor.seq} records")
    if not count:
        raise Broken("there are no records")


def _check_anchors(anchors: Sequence[Anchor], digest: str, record: int | None = None) -> None:
    for anchor in anchors:
        if anchor.hash != digest:
            raise Broken(f"it differs from {anchor.source}: the chain was rewritten at or before it", record)


def _head(connection: Connection, tenant: str) -> Anchor | None:
    query = select(heads.c.seq, _as_stored(heads.c.hash)).where(heads.c.tenant == tenant)
    match connection.execute(query).first():
        case (int(seq), bytes(digest)):
            return Anchor(tenant, seq, digest.hex(), "the chain's head")
    return None


def _as_stored(column: Column[Any]) -> ColumnElement[Any]:
    """SQLite lets whoever edits a row store any type in any column, so nothing may be converted."""
    return type_coerce(column, NullType())


def _stored(connection: Connection, tenant: str, *start: ColumnElement[bool]) -> Iterator[_Record]:
    query = select(events.c.seq, events.c.run, events.c.body, _as_stored(events.c.hash))
    query = query.where(events.c.tenant == tenant).order_by(events.c.seq).limit(_PAGE)
    page = query.where(*start)
    while rows := connection.execute(page).all():
        head = _head(connection, tenant)
        for seq, run, text, digest in rows:
            if type(text) is not str or type(digest) is not bytes:
                raise Broken("it is not stored as an event")
            body = text.encode()
            place = _place(body)
            if place.seq != seq or place.run != run:
                raise Broken("its row does not match its content")
            if head is None or seq > head.seq:
                raise Broken("it was added behind the gateway's back: the chain's head is older")
            yield body, digest.hex(), place
        page = query.where(events.c.seq > rows[-1].seq)


def _exported(lines: Iterable[bytes]) -> Iterator[_Record]:
    """Encodes each event afresh, so an export still verifies after a tool has respaced or reordered it."""
    for line in lines:
        if line.strip():
            event = jsonio.parse_object(line.removeprefix(BOM_UTF8), "it")
            claimed = event.pop("hash", "")
            body = jsonio.canonical(event)
            yield body, claimed, _place(body)
