"""Writes whose outcome is unknown, for a person to resolve."""

from typing import Annotated

from fastapi import APIRouter
from sqlalchemy import Connection

from tallygate.api.access import require
from tallygate.api.pages import Cursor, Limit, Page, page_of
from tallygate.approvals import rights
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Forbidden
from tallygate.doors.admission import Admission
from tallygate.operations import records, resolution
from tallygate.operations.resolution import Case
from tallygate.store import Database, Payloads, Transaction


class Finding(Section):
    happened: bool
    """Whether the write took effect, as seen in the system that it went to."""


def router(admission: Admission, database: Database, payloads: Payloads) -> APIRouter:
    routes = APIRouter(prefix="/operations", tags=["operations"])
    approver = require(admission, Scope.APPROVE)

    @routes.get("")
    async def list_operations(
        caller: Annotated[Caller, approver], limit: Limit = 100, cursor: Cursor = None
    ) -> Page[Case]:
        """Writes whose outcome is unknown, oldest first."""

        def read(connection: Connection) -> list[Case]:
            check_reviewer(connection, caller)
            found = records.page(
                connection, caller.tenant, records.UNSETTLED, after=cursor or "", limit=limit
            )
            return [resolution.case(connection, payloads, operation) for operation in found]

        return page_of(await database.read(read), limit, lambda case: case.id)

    @routes.post("/{operation_id}/resolve")
    async def resolve(caller: Annotated[Caller, approver], operation_id: str, finding: Finding) -> Case:
        """Says what became of a write, which frees its target. One that did not happen can be made again."""

        def change(tx: Transaction) -> Case:
            check_reviewer(tx.connection, caller)
            operation = resolution.resolve(tx, caller.actor, operation_id, happened=finding.happened)
            return resolution.case(tx.connection, payloads, operation)

        return await database.write(caller.tenant, change)

    return routes


def check_reviewer(connection: Connection, caller: Caller) -> None:
    if not rights.person(connection, caller).reviews:
        raise Forbidden("this needs a reviewer", code="not_a_reviewer")
