"""Decides which version of a document is found."""

from typing import Any

from sqlalchemy import Row, select, update

from tallygate import audit
from tallygate.config.knowledge import Knowledge
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE, Actor
from tallygate.core.errors import Conflict, Forbidden
from tallygate.knowledge import index, views
from tallygate.knowledge.tables import documents, versions
from tallygate.store import Transaction


def principal(actor: Actor) -> str:
    """The credential, and the person behind it if one is known. Sharing either makes two actors one."""
    return f"{actor.id} {actor.user or ''}"


def needs_review(settings: Knowledge, version: Row[Any]) -> bool:
    return not version.approved and (settings.review == "always" or bool(version.findings))


def publish(
    tx: Transaction,
    actor: Actor,
    settings: Knowledge,
    document_id: str,
    number: int | None,
    *,
    accept_findings: bool = False,
) -> views.Version:
    document = views.document_row(tx.connection, tx.tenant, document_id)
    version = views.version_row(tx.connection, document, number)
    if document.published == version.id:
        return views.version_of(document, version)
    kinds = sorted({finding["kind"] for finding in version.findings})
    if needs_review(settings, version):
        _check_review(actor, version, [] if accept_findings else kinds)
    _refuse_a_gap(tx, document, version)
    tx.connection.execute(update(versions).where(versions.c.id == version.id).values(approved=True))
    detail = {"version": version.number}
    audit.record(tx, actor, "knowledge.publish", resource=document.id, reasons=kinds, detail=detail)
    return views.version_of(switch(tx, document, version), version)


def withdraw(tx: Transaction, actor: Actor, document_id: str) -> views.Document:
    document = views.document_row(tx.connection, tx.tenant, document_id)
    if document.published:
        audit.record(tx, actor, "knowledge.withdraw", resource=document.id)
    return views.document_of(switch(tx, document, None))


def switch(tx: Transaction, document: Row[Any], version: Row[Any] | None) -> Row[Any]:
    """Returns the document as it now is."""
    if document.published:
        index.leave(tx, document.published)
    if version:
        index.enter(tx, document, version)
    statement = update(documents).filter_by(id=document.id).values(published=version.id if version else None)
    return tx.connection.execute(statement.returning(documents)).one()


def published(tx: Transaction, document: Row[Any]) -> Row[Any]:
    return tx.connection.execute(select(versions).where(versions.c.id == document.published)).one()


def _check_review(actor: Actor, version: Row[Any], unaccepted: list[str]) -> None:
    if actor != COMMAND_LINE and set(principal(actor).split()) & set(version.added_by.split()):
        raise Forbidden("whoever added this version cannot be its reviewer", code="self_review")
    if unaccepted:
        raise Conflict(
            f"this version has findings: {', '.join(unaccepted)}",
            code="has_findings",
            hint="read them, then publish it with its findings accepted",
        )


def _refuse_a_gap(tx: Transaction, document: Row[Any], version: Row[Any]) -> None:
    if document.published and version.effective_from > tx.now:
        current = published(tx, document)
        if current.effective_from <= tx.now < current.effective_until:
            raise Conflict(
                f"no version would be in effect until {clock.iso(version.effective_from)}",
                code="not_yet_effective",
                hint="publish it then, or add it under a source of its own",
            )
