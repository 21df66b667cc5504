"""Stores a new version, and changes who may read a document."""

from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from tallygate import audit, poisoning
from tallygate.alerts import raise_alert
from tallygate.config.knowledge import Knowledge
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass
from tallygate.knowledge import index, publishing, views
from tallygate.knowledge.access import Access
from tallygate.knowledge.drafts import Draft
from tallygate.knowledge.tables import documents, members, passages, versions
from tallygate.knowledge.uploads import Upload
from tallygate.store import Transaction

#: Of each document. An older one is kept only while it is published or in a snapshot.
KEPT_VERSIONS = 20


def find(connection: Connection, tenant: str, upload: Upload) -> Row[Any] | None:
    query = select(documents).filter_by(tenant=tenant, source=upload.source, owner=upload.owner or "")
    return connection.execute(query).first()


def repeated(connection: Connection, document: Row[Any], draft: Draft) -> Row[Any] | None:
    """The latest version, if the draft would only make it again."""
    latest, wanted = views.version_row(connection, document, None), _described(draft)
    return latest if all(getattr(latest, name) == value for name, value in wanted.items()) else None


def add(tx: Transaction, actor: Actor, settings: Knowledge, draft: Draft) -> views.Version:
    upload = draft.upload
    document = find(tx.connection, tx.tenant, upload)
    if document is None:
        document, version = _create(tx, upload), None
    else:
        document = _change_access(tx, actor, document, upload)
        version = repeated(tx.connection, document, draft)
    version = version or _add_version(tx, actor, settings, document, draft)
    # A version that was withdrawn or rolled back does not come back with the next run of a sync job.
    if upload.publish and not version.approved and not publishing.needs_review(settings, version):
        return publishing.publish(tx, actor, settings, document.id, version.number)
    return views.version_of(document, version)


def set_access(tx: Transaction, actor: Actor, document_id: str, access: Access) -> views.Document:
    document = views.document_row(tx.connection, tx.tenant, document_id)
    return views.document_of(_change_access(tx, actor, document, access))


def _create(tx: Transaction, upload: Upload) -> Row[Any]:
    usual: Json = {
        "users": [] if upload.owner else None,
        "agents": None,
        "data_class": DataClass.INTERNAL.value,
    }
    statement = insert(documents).values(
        id=new_id("doc"), tenant=tx.tenant, source=upload.source, owner=upload.owner or "", latest=0
    )
    return tx.connection.execute(statement.values(usual | upload.columns()).returning(documents)).one()


def _change_access(tx: Transaction, actor: Actor, document: Row[Any], access: Access) -> Row[Any]:
    changes = {name: value for name, value in access.columns().items() if getattr(document, name) != value}
    if not changes:
        return document
    statement = update(documents).where(documents.c.id == document.id).values(changes)
    document = tx.connection.execute(statement.returning(documents)).one()
    if document.published:
        index.enter(tx, document, publishing.published(tx, document))
    audit.record(tx, actor, "knowledge.access", resource=document.id, detail={"changed": sorted(changes)})
    return document


def _described(draft: Draft) -> dict[str, object]:
    start, end = draft.upload.period
    names = ("title", "format", "sha256", "signed", "embedded_with")
    return {name: getattr(draft, name) for name in names} | {
        "passages": len(draft.pieces),
        "findings": [dict(finding) for finding in draft.findings],
        "effective_from": start,
        "effective_until": end,
    }


def _add_version(
    tx: Transaction, actor: Actor, settings: Knowledge, document: Row[Any], draft: Draft
) -> Row[Any]:
    number = document.latest + 1
    _drop_old_versions(tx, document, number - KEPT_VERSIONS)
    _check_room(tx, settings, len(draft.pieces))
    statement = (
        insert(versions)
        .values(
            id=f"{document.id}.{number}",
            tenant=tx.tenant,
            document=document.id,
            number=number,
            added_at=tx.now,
            added_by=publishing.principal(actor),
            approved=False,
            **_described(draft),
        )
        # A draft that repeated the latest version was not embedded, and another upload may have come since.
        .values(embedded_with=draft.embedded_with if draft.vectors else None)
    )
    version = tx.connection.execute(statement.returning(versions)).one()
    rows = [
        {
            "version": version.id,
            "position": position,
            "start": piece.start,
            "page": piece.page if draft.format == "pdf" else None,
            "terms": draft.terms[position],
            "text": piece.text,
            "vector": draft.vectors[position] if draft.vectors else None,
        }
        for position, piece in enumerate(draft.pieces)
    ]
    tx.connection.execute(insert(passages), rows)
    tx.connection.execute(update(documents).where(documents.c.id == document.id).values(latest=number))
    kinds = sorted({finding.kind for finding in draft.findings})
    detail = {"version": number, "passages": len(rows), "signed": draft.signed}
    audit.record(tx, actor, "knowledge.add", resource=document.id, reasons=kinds, detail=detail)
    poisoning.note_added(tx, poisoning.Store.KNOWLEDGE, draft.upload.origin, draft.sketch)
    if kinds:
        message = f"Documents are held for review, the first being {document.id}: {', '.join(kinds)}."
        raise_alert(tx, "knowledge.held", message, occasion=clock.iso(tx.now)[:13])
    return version


def _drop_old_versions(tx: Transaction, document: Row[Any], up_to: int) -> None:
    if up_to < 1:
        return
    old = select(versions.c.id).where(
        versions.c.document == document.id,
        versions.c.number <= up_to,
        versions.c.id != (document.published or ""),
        versions.c.id.not_in(select(members.c.version).where(members.c.document == document.id)),
    )
    tx.connection.execute(delete(passages).where(passages.c.version.in_(old)))
    tx.connection.execute(delete(versions).where(versions.c.id.in_(old)))


def _check_room(tx: Transaction, settings: Knowledge, more: int) -> None:
    held = tx.connection.scalar(select(func.sum(versions.c.passages)).where(versions.c.tenant == tx.tenant))
    if (held or 0) + more > settings.max_passages:
        raise Conflict(
            f"the knowledge base would have over {settings.max_passages:,} passages",
            code="knowledge_full",
            hint="delete documents, or raise 'max_passages'",
        )
