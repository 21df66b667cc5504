"""What an approve key reaches. End users may hold one, so it is no more than there is to review."""

from sqlalchemy import Connection

from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.knowledge import views
from tallygate.knowledge.access import is_open_to


def check_document(connection: Connection, caller: Caller, document_id: str) -> None:
    document = views.document_row(connection, caller.tenant, document_id)
    if Scope.ADMIN not in caller.scopes and not is_open_to(document, caller.user):
        raise views.no_document(document_id)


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
