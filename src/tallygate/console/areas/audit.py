"""The tenant's chain: searching it, exporting it and checking it. Each reading is added to it first."""

from collections.abc import AsyncIterator
from datetime import date, datetime, time
from functools import partial

from starlette.responses import Response

from tallygate import audit
from tallygate.audit.search import Wanted, search
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core import clock, jsonio
from tallygate.core.callers import Scope
from tallygate.core.errors import Forbidden, NotFound, Refusal, quoted
from tallygate.identity.principals import pseudonym

area = Area("audit", [Scope.AUDIT], "assure", 10, "M3.5 1.5h6l3 3v10h-9zM6 7h4M6 9.5h4M6 12h2", system=True)

MAX_SEARCH_LENGTH = 500
_FILTERS = ("text", "action", "outcome", "run")


async def record_reading(visit: Visit, how: str, **detail: object) -> None:
    """If it cannot be recorded, nothing is shown. A search's words stay out: they may be a person's name."""
    await visit.services.database.write(
        visit.tenant, lambda tx: audit.record(tx, visit.caller.actor, f"audit.{how}", detail=detail)
    )


@area.get("")
async def index(visit: Visit, verdict: audit.Verdict | None = None) -> Response:
    words = {name: visit.query.text(name) for name in _FILTERS}
    if any(len(text) > MAX_SEARCH_LENGTH for text in words.values()):
        raise Refusal(f"a search may have at most {MAX_SEARCH_LENGTH} characters")
    wanted = Wanted(**words, user=_person(visit), until=_end_of(visit.query.text("until")))
    before = visit.query.number("cursor")
    await record_reading(visit, "read", filters=[name for name, value in vars(wanted).items() if value])
    found = await visit.read(lambda db: search(db, visit.tenant, wanted, before, PAGE_SIZE))
    length, anchors = await visit.read(
        lambda db: (audit.length(db, visit.tenant), visit.services.notary.last(visit.tenant))
    )
    return await visit.page(
        "audit/index", found=found, length=length, checkpoint=anchors[0] if anchors else None, verdict=verdict
    )


@area.get("/export")
async def export(visit: Visit) -> Response:
    run = visit.query.text("run") or None
    await record_reading(visit, "export", whole=run is None)

    async def lines() -> AsyncIterator[bytes]:
        page, after = partial(audit.export, tenant=visit.tenant, run=run), 0
        end = await visit.read(lambda db: audit.length(db, visit.tenant))
        while after < end and (found := await visit.read(partial(page, after=after))):
            yield "".join(f"{line}\n" for _, line in found).encode()
            after = found[-1][0]

    return visit.download("audit.jsonl", "application/x-ndjson", lines())


@area.post("/verify")
async def verify(visit: Visit) -> Response:
    return await index(visit, await visit.scan(lambda db: visit.services.notary.verify(db, visit.tenant)))


@area.post("/checkpoint", again=index)
async def checkpoint(visit: Visit) -> Response:
    signed = await visit.scan(lambda db: visit.services.notary.sign(db, visit.tenant))
    return await visit.page("audit/checkpoint", checkpoint=jsonio.encode(signed).decode())


@area.get("/event")
async def event(visit: Visit) -> Response:
    seq = visit.query.number("seq") or 0
    await record_reading(visit, "read", event=min(seq, 2**53 - 1))
    found = await visit.read(lambda db: audit.export(db, visit.tenant, after=seq - 1, limit=1))
    if not found or found[0][0] != seq:
        raise NotFound(f"there is no event {seq}")
    return await visit.page("audit/event", event=jsonio.parse(found[0][1].encode()))


def _person(visit: Visit) -> str:
    """A search by name tells whose a hash is, which an auditor alone may not learn."""
    name = visit.query.text("user")
    if name and not visit.may([Scope.ADMIN]):
        raise Forbidden("a search by user needs the role 'admin' too")
    return pseudonym(visit.services.secrets, visit.tenant, name) or ""


def _end_of(day: str) -> int | None:
    try:
        return (
            clock.from_datetime(datetime.combine(date.fromisoformat(day), time(23, 59, 59, 999_000)))
            if day
            else None
        )
    except ValueError:
        raise Refusal(f"{quoted(day)} is not a date", hint="write it like 2030-01-31") from None
