"""The review queue, and each artifact's versions. An approval names the digest that its page showed."""

from contextlib import suppress

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from tallygate.console import pinning
from tallygate.console.area import Area
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core.callers import Scope
from tallygate.core.errors import Conflict, NotFound, Refusal, quoted
from tallygate.core.findings import Finding
from tallygate.delegation import remotes
from tallygate.registry import Artifact, Kind, decisions, overview, queue, records, reports, reviewing, trials
from tallygate.registry.artifacts import names
from tallygate.registry.records import Record
from tallygate.registry.reports import Review
from tallygate.registry.versions import Version
from tallygate.skills import review as skills
from tallygate.store import Transaction

area = Area(
    "registry",
    [Scope.ADMIN],
    "govern",
    10,
    "M8 1.5l5.5 3v7l-5.5 3-5.5-3v-7zM2.5 4.5l5.5 3 5.5-3M8 7.5v7",
    system=True,
)

VERSIONS_SHOWN = 10

#: A model route's name may have slashes in it.
_ONE = "/{kind}/{name:path}"
_STEPS = {"promote": decisions.promote, "rollback": decisions.rollback, "withdraw": decisions.withdraw}


@area.get("")
async def listing(visit: Visit) -> Response:
    after, everything, tenant = visit.query.text("cursor"), "all" in visit.query, visit.tenant

    def read(connection: Connection) -> dict[str, object]:
        registered = remotes.every(connection, visit.services.vault, tenant) if not after else {}
        return {
            "found": overview.listing(connection, tenant, None, after, PAGE_SIZE)
            if everything
            else queue.waiting(connection, tenant, after, PAGE_SIZE),
            "unread": sorted(registered.keys() - names(connection, tenant, Kind.REMOTE_AGENT)),
        }

    return await visit.page("registry/list", everything=everything, **await visit.read(read))


@area.get("/reviews/{name}")
async def review(visit: Visit, name: str) -> Response:
    record, found = await _last_read(visit, name)
    if found is None and not visit.refusal:
        return RedirectResponse(visit.url("registry", Kind.MCP_SERVER, name), 303)
    if found is None:
        return await show(visit, Kind.MCP_SERVER, name)
    artifact, declared = record.artifact, record.server.spec.tools
    owed = await visit.read(lambda db: _owed(db, artifact, artifact.shown(db, visit.caller.actor)))
    return await visit.page("registry/review", review=found, declared=declared, pinning=pinning, owed=owed)


@area.post("/reviews/{name}", again=review)
async def approve_review(visit: Visit, name: str) -> Response:
    _, found = await _last_read(visit, name)
    if found is None or found.digest != visit.form.text("digest"):
        raise _outdated()
    approval, vault = pinning.approval(visit.form, found), visit.services.vault
    await visit.write(lambda tx: reviewing.approve(tx, vault, visit.caller.actor, name, approval))
    said = "canary" if approval.canary else "approve"
    return visit.done(f"registry.done.{said}", "registry", Kind.MCP_SERVER, name)


@area.get(_ONE)
async def show(visit: Visit, kind: str, name: str) -> Response:
    artifact, vault = _artifact(visit, kind, name), visit.services.vault
    number, before = visit.query.number("version"), visit.query.number("cursor")

    def read(connection: Connection) -> tuple[overview.Report | None, dict[str, object]]:
        if not (artifact.kind is Kind.REMOTE_AGENT and remotes.find(connection, vault, visit.tenant, name)):
            overview.require(connection, artifact)
        values: dict[str, object] = {"standing": overview.standing(connection, artifact), "server": None}
        if artifact.kind is Kind.MCP_SERVER:
            record = records.get(connection, vault, visit.tenant, name)
            values["server"] = reports.summary(record, records.peers(connection, vault, visit.tenant))
            values["own_review"] = artifact.shown(connection, visit.caller.actor)
        if artifact.latest(connection) is None:
            return None, values
        report = overview.report(connection, artifact, number)
        values["difference"] = overview.comparison(connection, artifact, report.version).difference()
        values["owed"] = _owed(connection, artifact, overview.chosen(connection, artifact, report.version))
        values["history"] = overview.history(connection, artifact, VERSIONS_SHOWN, before)
        return report, values

    report, values = await visit.scan(read)
    files = None
    if report and artifact.kind is Kind.SKILL:
        with suppress(NotFound):
            report = await skills.review(visit.services.database, artifact, report.version)
            files = report.changes
    return await visit.page("registry/show", report=report, files=files, shown=VERSIONS_SHOWN, **values)


@area.post(_ONE, again=show)
async def decide(visit: Visit, kind: str, name: str) -> Response:
    artifact, form, verb = _artifact(visit, kind, name), visit.form, visit.form.text("verb")
    if verb == "read":
        return await _read(visit, artifact)
    vault, actor, plan = visit.services.vault, visit.caller.actor, pinning.canary(form)

    def change(tx: Transaction) -> None:
        if verb in ("approve", "canary"):
            override = form.text("override") or None
            decisions.approve(tx, vault, actor, artifact, form.text("digest"), override=override, canary=plan)
        elif verb in _STEPS:
            overview.require(tx.connection, artifact)
            # A second click, or a colleague's, would otherwise act on a version that nobody looked at.
            now = overview.standing(tx.connection, artifact)
            if (form.number("in_force"), form.number("on_trial")) != (now.version, now.canary):
                raise _outdated()
            _STEPS[verb](tx, vault, actor, artifact)
        else:
            raise Refusal(f"{quoted(verb)} is nothing that can be done to an artifact")

    await visit.write(change)
    return visit.done(f"registry.done.{verb}", "registry", kind, name)


async def _read(visit: Visit, artifact: Artifact) -> Response:
    services, actor, name = visit.services, visit.caller.actor, artifact.name
    if artifact.kind is Kind.MCP_SERVER:
        await reviewing.read(services.examiner, visit.tenant, actor, name)
        return RedirectResponse(visit.url("registry", "reviews", name), 303)
    if artifact.kind is not Kind.REMOTE_AGENT:
        raise Refusal("only a server or a remote agent can be read again")
    remote = await visit.read(lambda db: remotes.get(db, services.vault, visit.tenant, name))
    await services.read_remote(actor, remote)
    return visit.done("registry.done.read", "registry", artifact.kind, name)


async def _last_read(visit: Visit, name: str) -> tuple[Record, Review | None]:
    services = visit.services
    return await reviewing.last_read(
        services.database, services.vault, visit.tenant, visit.caller.actor, name
    )


def _owed(connection: Connection, artifact: Artifact, version: Version | None) -> list[Finding]:
    """Cases that are still to be played block an approval, and are no stored finding."""
    return trials.owed(connection, artifact, artifact.dossier(connection, version)) if version else []


def _artifact(visit: Visit, kind: str, name: str) -> Artifact:
    if kind not in set(Kind):
        raise NotFound(f"{quoted(kind)} is no kind of artifact")
    return Artifact(visit.tenant, Kind(kind), name)


def _outdated() -> Conflict:
    return Conflict("this has changed since you were shown it", code="review_outdated", hint="look again")
