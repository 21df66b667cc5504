"""What an approve key reaches. End users may hold one, so it is no more than there is to review."""

from itertools import islice

from sqlalchemy import Connection, Text, cast, select

from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.identity import tenants
from tallygate.knowledge import publishing, views
from tallygate.knowledge.access import is_open_to, settings_of
from tallygate.knowledge.tables import documents, versions
from tallygate.store import Transaction


def check_document(connection: Connection, caller: Caller, document_id: str) -> None:
    document = views.document_row(connection, caller.tenant, document_id)
    if Scope.ADMIN not in caller.scopes and not is_open_to(document, caller.user):
        raise views.no_document(document_id)


def listing(
    connection: Connection, caller: Caller, *, only_waiting: bool, source: str, after: str, limit: int
) -> list[tuple[views.Document, views.Version]]:
    """Each document with its latest version, oldest first. `source` is any part of its source."""
    admin, latest = Scope.ADMIN in caller.scopes, documents.c.id + "." + cast(documents.c.latest, Text)
    query = select(documents).where(documents.c.tenant == caller.tenant, documents.c.id > after)
    query = query.where(documents.c.source.icontains(source, autoescape=True)).order_by(documents.c.id)
    if only_waiting or not admin:
        query = query.where(
            select(versions.c.id).where(versions.c.id == latest, ~versions.c.approved).exists()
        )
    with connection.execute(query.limit(limit if admin else None)) as rows:
        found = list(islice((row for row in rows if admin or is_open_to(row, caller.user)), limit))
    return [
        (views.document_of(row), views.version_of(row, views.version_row(connection, row, None)))
        for row in found
    ]


def publish(
    tx: Transaction, caller: Caller, document_id: str, number: int, *, accept_findings: bool
) -> views.Version:
    check_document(tx.connection, caller, document_id)
    document = views.document_row(tx.connection, tx.tenant, document_id)
    version = views.version_of(document, views.version_row(tx.connection, document, number))
    if version.state == "retired" and Scope.ADMIN not in caller.scopes:
        raise Forbidden(
            "this version was withdrawn or replaced, so publishing it again needs the scope 'admin' as well",
            code="missing_scope",
        )
    settings = settings_of(tenants.get(tx.connection, tx.tenant).settings)
    return publishing.publish(
        tx, caller.actor, settings, document_id, number, accept_findings=accept_findings
    )


def content(connection: Connection, caller: Caller, document_id: str, number: int) -> views.Content:
    check_document(connection, caller, document_id)
    found = views.content(connection, caller.tenant, document_id, number)
    owner = views.document_row(connection, caller.tenant, document_id).owner
    if found.state == "draft" or Scope.ADMIN in caller.scopes or owner == caller.user:
        return found
    raise Forbidden(
        "this version does not wait for publication, so reading it needs the scope 'admin' as well",
        code="missing_scope",
    )
