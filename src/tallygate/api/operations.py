"""Writes whose outcome is unknown, for a person to resolve."""

from sqlalchemy import Connection

from tallygate.api.endpoints import Call, Needs, Routes
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.approvals import rights
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.operations import records, resolution
from tallygate.operations.resolution import Case
from tallygate.store import Transaction

routes = Routes("/operations", "operations", Needs(Scope.APPROVE))


class Finding(Section):
    happened: bool
    """Whether the write took effect, as seen in the system that it went to."""


@routes("GET")
async def list_operations(call: Call, limit: Limit = 100, cursor: Cursor = None) -> Page[Case]:
    """Writes whose outcome is unknown, oldest first."""

    def read(connection: Connection) -> list[Case]:
        check_reviewer(connection, call.caller)
        found = records.page(connection, call.tenant, records.UNSETTLED, after=cursor or "", limit=limit)
        return [resolution.case(connection, call.site.payloads, operation) for operation in found]

    return page_of(await call.read(read), limit, lambda case: case.id)


@routes("POST", "/{operation_id}/resolve")
async def resolve(call: Call, operation_id: str, finding: Finding) -> Case:
    """Says what became of a write, which frees its target. One that did not happen can be made again."""

    def change(tx: Transaction) -> Case:
        check_reviewer(tx.connection, call.caller)
        operation = resolution.resolve(tx, call.actor, operation_id, happened=finding.happened)
        return resolution.case(tx.connection, call.site.payloads, operation)

    return await call.write(change)


def check_reviewer(connection: Connection, caller: Caller) -> None:
    if not rights.person(connection, caller).reviews:
        raise Forbidden("this needs a reviewer", code="not_a_reviewer")
