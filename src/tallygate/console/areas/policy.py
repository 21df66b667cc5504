"""A tenant's rules: their revisions, a draft and its tests, a request to try, and past decisions."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from tallygate import observing
from tallygate.audit.search import Wanted, search
from tallygate.clients import yaml_edit
from tallygate.config.document import Document
from tallygate.config.loader import checked
from tallygate.console.area import Area
from tallygate.console.areas.audit import record_reading
from tallygate.console.deferring import is_put_off
from tallygate.console.forms import Fields
from tallygate.console.visit import PAGE_SIZE, Visit
from tallygate.core import clock, jsonio
from tallygate.core.callers import Scope
from tallygate.core.errors import Conflict, Refusal
from tallygate.observing.report import Report, report
from tallygate.policy import explanation, versions
from tallygate.policy.cases import Case
from tallygate.policy.drafts import Draft, prove
from tallygate.policy.engine import BASE_TEXT
from tallygate.policy.past import DEFAULT_CALLS, Past
from tallygate.policy.rules import Rule
from tallygate.store import Transaction

area = Area(
    "policy",
    [Scope.ADMIN],
    "govern",
    20,
    "M8 1.5l5 2v4c0 3.2-2 5.6-5 7-3-1.4-5-3.8-5-7v-4zM5.8 8l1.6 1.6 2.8-3",
)

REVISIONS_SHOWN = 10
CALLS_IN_A_REPORT = 10_000
SIGNALS = ("tainted", "injection", "public_input", "unvouched", "leaks")


@area.get("")
async def index(visit: Visit) -> Response:
    return await revision(visit, "")


@area.get("/revisions/{name}")
async def revision(visit: Visit, name: str) -> Response:
    before = visit.query.number("cursor")

    def read(connection: Connection) -> dict[str, object]:
        current = versions.current(connection, visit.tenant)
        return {
            "current": current,
            "revision": versions.find(connection, visit.tenant, name) if name else current,
            "history": versions.history(connection, visit.tenant, REVISIONS_SHOWN, before),
        }

    return await visit.page("policy/revision", base=BASE_TEXT, **await visit.read(read))


@area.post("/revisions/{name}", again=revision)
async def roll_back(visit: Visit, name: str) -> Response:
    draft = await visit.scan(lambda db: versions.earlier(db, visit.tenant, name))
    await visit.write(lambda tx: versions.roll_back(tx, visit.caller.actor, draft))
    return visit.done("policy.done.rolled_back", "policy")


@area.get("/edit")
async def edit(
    visit: Visit, proof: object = None, replay: object = None, *, put_off: bool = False
) -> Response:
    current = await visit.read(lambda db: versions.current(db, visit.tenant))
    return await visit.page("policy/edit", current=current, proof=proof, replay=replay, put_off=put_off)


@area.post("/edit", again=edit)
async def submit(visit: Visit) -> Response:
    form = visit.form
    # Not stripped, so that a mistake's line is the line in the box.
    draft = Draft(*(form.get(name, "").replace("\r\n", "\n") for name in ("text", "tests")))
    policy, tests = await visit.scan(lambda _: prove(draft))

    def activate(tx: Transaction) -> None:
        if form.number("after") != versions.current(tx.connection, tx.tenant).number:
            hint = "compare yours with the rules in force, then put it in force again"
            raise Conflict("the policy has changed since you began to edit it", hint=hint)
        versions.activate(tx, visit.caller.actor, draft)

    if form.text("verb") == "activate":
        await visit.write(activate)
        return visit.done("policy.done.activated", "policy")
    proof = {"rules": len(policy.rules), "tests": tests}
    if form.text("verb") != "replay":
        return await edit(visit, proof)
    if await is_put_off(visit):
        return await edit(visit, proof, put_off=True)
    replay = await visit.scan(lambda db: explanation.replay(_past(visit, db), policy, DEFAULT_CALLS))
    return await edit(visit, proof, replay)


@area.get("/try")
async def trial(visit: Visit, tried: object = None) -> Response:
    return await visit.page("policy/try", signals=SIGNALS, tried=tried)


@area.post("/try", again=trial)
async def try_request(visit: Visit) -> Response:
    form, now = visit.form, clock.now()
    given = form.filled(
        "tool", "model", "effect", "approval", "user", "agent", "amount", "currency", "data_class"
    )
    given |= {signal: True for signal in SIGNALS if signal in form.getlist("signals")}
    if form.text("args"):
        given["args"] = jsonio.parse_object(form.text("args").encode(), "the text of the arguments")

    def decide(connection: Connection) -> dict[str, object]:
        more = Document(Path("more"), None, content=form.text("more").encode()).value or {}
        if not isinstance(more, dict):
            raise Refusal("further settings are written as in a test", hint="like: depth: 2")
        query = checked(Case, {"expect": "allow", "tenant": visit.tenant} | given | more).query()
        policy = versions.current(connection, visit.tenant).policy()
        decision = policy.decide(query, now)
        rules: list[tuple[Rule, bool]] = []
        # The decision has already named whatever keeps the rules from being consulted.
        with suppress(Refusal):
            found = policy.consult(query, now)
            rules = [(rule, rule in found.failed) for rule in (*found.failed, *found.matched)]
        test = given | more | {"expect": decision.verdict.value}
        return {
            "decision": decision,
            "rules": rules,
            "test": yaml_edit.render({"tried in the console": test}),
        }

    return await trial(visit, await visit.scan(decide))


@area.get("/decisions")
async def decisions(visit: Visit) -> Response:
    if seq := visit.query.number("seq"):
        return RedirectResponse(visit.url("policy", "decisions", seq), 303)
    wanted = Wanted(text="decision", outcome=visit.query.text("outcome"))
    before = visit.query.number("cursor")
    await record_reading(visit, "read", page="policy")
    found = await visit.read(lambda db: search(db, visit.tenant, wanted, before, PAGE_SIZE))
    decided = [event for event in found.events if "decision" in event.get("detail", {})]
    return await visit.page("policy/decisions", events=decided, following=found.following)


@area.get("/decisions/{seq}")
async def explain(visit: Visit, seq: str) -> Response:
    number = Fields(seq=seq).number("seq") or 0
    told = await visit.scan(lambda db: explanation.explain(_past(visit, db), number))
    await record_reading(visit, "read", seq=number)
    return await visit.page("policy/explanation", told=told)


@area.get("/observe")
async def observed(visit: Visit, found: Report | None = None, *, put_off: bool = False) -> Response:
    status = await visit.read(lambda db: observing.status(db, visit.tenant))
    drafts = found and found.contracts and yaml_edit.render({"tenants": {visit.tenant: found.contracts}})
    return await visit.page(
        "policy/observe", status=status, report=found, drafts=drafts, most=CALLS_IN_A_REPORT, put_off=put_off
    )


@area.post("/observe", again=observed)
async def make_report(visit: Visit) -> Response:
    """It may read the whole record, so it waits to be asked for."""
    if await is_put_off(visit):
        return await observed(visit, put_off=True)
    vault = visit.services.vault
    return await observed(
        visit, await visit.scan(lambda db: report(_past(visit, db), vault, CALLS_IN_A_REPORT))
    )


def _past(visit: Visit, connection: Connection) -> Past:
    return Past(connection, visit.services.payloads, visit.tenant)
