"""Deletes documents with all their versions, from the index, every snapshot and every run, in one commit."""

from sqlalchemy import ColumnElement, Connection, delete, func, select

from tallygate import audit
from tallygate.core import wildcards
from tallygate.core.callers import Actor
from tallygate.knowledge import views
from tallygate.knowledge.access import Access
from tallygate.knowledge.documents import set_access
from tallygate.knowledge.tables import documents, members, passages, versions
from tallygate.store import Transaction, excerpts

#: Tells workers to drop the vectors that they hold in memory.
TOPIC = "knowledge.deleted"


def document(tx: Transaction, actor: Actor, document_id: str) -> None:
    _delete(tx, actor, views.document_row(tx.connection, tx.tenant, document_id).id)


def by_source(tx: Transaction, actor: Actor, pattern: str) -> int:
    """`pattern` is a source, or has one `*`. Returns how many documents there were."""
    doomed = from_source(tx.connection, tx.tenant, pattern)
    for document_id in doomed:
        _delete(tx, actor, document_id)
    return len(doomed)


def from_source(connection: Connection, tenant: str, pattern: str) -> list[str]:
    start = pattern.partition("*")[0]
    query = select(documents.c.id, documents.c.source).where(
        documents.c.tenant == tenant, func.substr(documents.c.source, 1, len(start)) == start
    )
    return [row.id for row in connection.execute(query) if wildcards.match(pattern, row.source) is not None]


def by_user(tx: Transaction, actor: Actor, user: str) -> int:
    """Deletes the user's own documents and counts them. Others only lose the name from their readers."""
    deleted = 0
    for row in _rows(tx, documents.c.users.is_not(None) | (documents.c.owner == user)):
        if row.owner == user:
            _delete(tx, actor, row.id)
            deleted += 1
        elif user in row.users:
            set_access(tx, actor, row.id, Access(users=[name for name in row.users if name != user]))
    return deleted


def _rows(tx: Transaction, which: ColumnElement[bool]) -> list[views.Document]:
    rows = tx.connection.execute(select(documents).where(documents.c.tenant == tx.tenant, which))
    return [views.document_of(row) for row in rows]


def _delete(tx: Transaction, actor: Actor, document_id: str) -> None:
    its_versions = select(versions.c.id).where(versions.c.document == document_id)
    tx.connection.execute(delete(passages).where(passages.c.version.in_(its_versions)))
    for table in (members, versions):
        tx.connection.execute(delete(table).where(table.c.document == document_id))
    tx.connection.execute(delete(documents).where(documents.c.id == document_id))
    excerpts.remove(tx, [document_id])
    audit.record(tx, actor, "knowledge.delete", resource=document_id)
    tx.changed(TOPIC)
