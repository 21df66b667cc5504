"""The caller's own audit chain."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from tallygate import audit
from tallygate.api.access import Holder, require
from tallygate.api.readers import Readers
from tallygate.api.scans import Scans
from tallygate.config.fields import Section
from tallygate.core.callers import Caller, Scope
from tallygate.doors.admission import Admission
from tallygate.store import Database

MAX_EVENTS = 10_000

After = Annotated[int, Query(ge=0, lt=2**63, description="The last `seq` that the reader has.")]


class JsonLines(Response):
    media_type = "application/x-ndjson"


class Anchors(Section):
    anchors: list[audit.Anchor]
    """What each checkpoint vouches for."""


def router(admission: Admission, database: Database, scans: Scans, notary: audit.Notary) -> APIRouter:
    routes = APIRouter(prefix="/audit", tags=["audit"])
    auditor = require(admission, Scope.AUDIT, Holder.EITHER)
    readers = Readers(database)

    @routes.get("/export", response_class=JsonLines)
    async def export_events(
        caller: Annotated[Caller, auditor],
        after: After = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS)] = MAX_EVENTS,
        run: str | None = None,
    ) -> Response:
        """JSON Lines, oldest first. While there are more, `X-Tallygate-Next` has the next `after`."""
        await readers.record(caller, "audit.export")
        page = await database.read(
            lambda c: audit.export(c, caller.tenant, after=after, limit=limit, run=run)
        )
        headers = {"x-tallygate-next": str(page[-1][0])} if len(page) == limit else None
        return JsonLines("".join(f"{line}\n" for _, line in page), headers=headers)

    @routes.post("/checkpoints", status_code=201)
    async def sign_checkpoint(caller: Annotated[Caller, auditor]) -> audit.Checkpoint:
        """Signs the chain as it stands, if it verifies. Keep the result away from the gateway."""
        return await scans.run(caller.tenant, lambda connection: notary.sign(connection, caller.tenant))

    @routes.post("/verify")
    async def verify_chain(
        caller: Annotated[Caller, auditor], checkpoint: audit.Checkpoint | None = None
    ) -> audit.Verdict:
        """Checks the stored chain, against the last checkpoint signed here and the one in the body."""
        anchors = [checkpoint.anchor(notary.public_key, caller.tenant)] if checkpoint else []
        return await scans.run(caller.tenant, lambda c: notary.verify(c, caller.tenant, anchors))

    @routes.post("/verify/anchors")
    async def verify_against_anchors(caller: Annotated[Caller, auditor], given: Anchors) -> audit.Verdict:
        """The same, for many checkpoints whose signatures the caller has checked. Others' are left out."""
        own = [anchor for anchor in given.anchors if anchor.tenant == caller.tenant]
        return await scans.run(caller.tenant, lambda c: notary.verify(c, caller.tenant, own))

    @routes.get("/public-key", dependencies=[auditor])
    async def read_public_key() -> dict[str, str]:
        """The Ed25519 key that signs checkpoints, in hex."""
        return {"public_key": notary.public_key}

    return routes
