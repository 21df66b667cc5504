"""Lists of what was published, to go back to. They hold no text and no access, so neither comes back."""

from pydantic import BaseModel
from sqlalchemy import Connection, delete, func, insert, literal, select

from tallygate import audit
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, NotFound, quoted
from tallygate.core.ids import new_id
from tallygate.knowledge import publishing
from tallygate.knowledge.tables import documents, members, snapshots, versions
from tallygate.store import Transaction

MAX_SNAPSHOTS = 100


class Snapshot(BaseModel):
    id: str
    note: str
    taken_at: str
    documents: int


class Rollback(BaseModel):
    #: How many documents have another published version now, or none.
    changed: int
    #: A snapshot of the state before, if anything changed.
    undo: str | None


def listing(connection: Connection, tenant: str) -> list[Snapshot]:
    size = select(func.count()).where(members.c.snapshot == snapshots.c.id).scalar_subquery()
    query = select(snapshots, size.label("size")).filter_by(tenant=tenant).order_by(snapshots.c.id.desc())
    return [
        Snapshot(id=row.id, note=row.note, taken_at=clock.iso(row.taken_at), documents=row.size)
        for row in connection.execute(query)
    ]


def take(tx: Transaction, actor: Actor, note: str) -> Snapshot:
    held = tx.connection.scalar(select(func.count()).where(snapshots.c.tenant == tx.tenant))
    if (held or 0) >= MAX_SNAPSHOTS:
        raise Conflict(f"a tenant may have {MAX_SNAPSHOTS} snapshots", hint="delete one first")
    snapshot_id = new_id("snap")
    tx.connection.execute(
        insert(snapshots).values(id=snapshot_id, tenant=tx.tenant, note=note, taken_at=tx.now)
    )
    published = select(literal(snapshot_id), documents.c.id, documents.c.published).where(
        documents.c.tenant == tx.tenant, documents.c.published.is_not(None)
    )
    copy = insert(members).from_select(list(members.c), published).execution_options(preserve_rowcount=True)
    size = tx.connection.execute(copy).rowcount
    audit.record(tx, actor, "knowledge.snapshot", resource=snapshot_id, detail={"documents": size})
    return Snapshot(id=snapshot_id, note=note, taken_at=clock.iso(tx.now), documents=size)


def roll_back(tx: Transaction, actor: Actor, snapshot_id: str) -> Rollback:
    _check_exists(tx, snapshot_id)
    then = (members.c.document == documents.c.id) & (members.c.snapshot == snapshot_id)
    query = select(documents, members.c.version).outerjoin(members, then)
    differing = tx.connection.execute(
        query.where(
            documents.c.tenant == tx.tenant, documents.c.published.is_distinct_from(members.c.version)
        )
    ).all()
    undo = take(tx, actor, f"before the rollback to {snapshot_id}").id if differing else None
    for document in differing:
        version = tx.connection.execute(select(versions).filter_by(id=document.version or "")).first()
        publishing.switch(tx, document, version)
    audit.record(tx, actor, "knowledge.rollback", resource=snapshot_id, detail={"changed": len(differing)})
    return Rollback(changed=len(differing), undo=undo)


def remove(tx: Transaction, actor: Actor, snapshot_id: str) -> None:
    _check_exists(tx, snapshot_id)
    tx.connection.execute(delete(members).where(members.c.snapshot == snapshot_id))
    tx.connection.execute(delete(snapshots).where(snapshots.c.id == snapshot_id))
    audit.record(tx, actor, "knowledge.snapshot.delete", resource=snapshot_id)


def _check_exists(tx: Transaction, snapshot_id: str) -> None:
    if not tx.connection.scalar(select(snapshots.c.id).filter_by(tenant=tx.tenant, id=snapshot_id)):
        raise NotFound(f"there is no snapshot {quoted(snapshot_id)}")
