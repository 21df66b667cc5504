"""How far back the gateway looks, and how much it keeps on record. The past is written into the database."""

from contextlib import suppress
from types import SimpleNamespace as Stub
from unittest.mock import patch

from sqlalchemy import update

from tallygate import audit
from tallygate.app import switch_targets
from tallygate.audit.tables import heads
from tallygate.config.switches import Kind as Switch
from tallygate.console.areas.runs import _was_denied
from tallygate.core import clock
from tallygate.core.callers import GATEWAY, SYSTEM, operator
from tallygate.core.errors import NotFound
from tallygate.incident import history, impact, regressions
from tallygate.incident.recording import Recorder, Recording, Wanted
from tallygate.incident.subjects import Subject
from tallygate.incident.tables import cases
from tallygate.models.drift import _differs_from
from tallygate.models.tables import model_answers
from tallygate.observing import windows
from tallygate.policy import recording
from tallygate.policy.past import TOOL_CALL, Past
from tallygate.registry import Artifact, Kind, drift, route_versions
from tallygate.registry.versions import Dossier, State
from tallygate.runs.tables import runs
from tallygate.store import Payloads
from tests.console.people import Person
from tests.flow.scene import Lifecycle, NewRun
from tests.isolation.cases.incidents import an_incident
from tests.isolation.cases.runs import a_run
from tests.isolation.world import unique
from tests.limits.probes import crowded, names, once, transaction
from tests.policy import queries

DECIDED = {"decision": "allow", "payload": "gone"}


def _payloads(party):
    return Payloads(party.gateway.installation.database, party.gateway.installation.vault)


def happened(party, times, action=TOOL_CALL, outcome="ok", **more):
    with transaction(party) as tx:
        for _ in range(times):
            audit.record(tx, GATEWAY, action, outcome, **more)


def denied_first(party, n):
    run = Stub(tenant=party.name, id=unique("run"))
    happened(party, 1, outcome="denied", run=run.id)
    happened(party, n - 1, run=run.id)
    with transaction(party) as tx:
        return _was_denied(tx.connection, run)


def _first_observed(party):
    """Gives a list of how many calls have been made, to add to."""
    with transaction(party) as tx:
        windows.start(tx, GATEWAY, tx.now + clock.HOUR, "A trial.")
    happened(party, 1, resource="box/first", detail=DECIDED)
    return [1]


def observed_first(report):
    """Whether the report on `n` calls has the first."""

    def probe(party, n):
        made = once(_first_observed, party)
        happened(party, n - made[-1], resource="box/later", detail=DECIDED)
        made.append(n)
        return "box/first" in report(party)

    return probe


def in_the_console(party):
    with Person(party.gateway.url) as person:
        return (
            person.enter("sign-in", key=party.key)
            .submit("policy/observe", patient="1")
            .raise_for_status()
            .text
        )


def over_the_api(party):
    report = party.ok("GET", "/observe/report")
    tools = [item["name"] for item in report["items"]]
    assert report["cut_short"] == ("box/first" not in tools)
    return tools


def decided_first(party, n):
    """The events after it are only counted."""
    happened(party, 1, detail=DECIDED)
    with transaction(party) as tx:
        tx.connection.execute(update(heads).filter_by(tenant=party.name).values(seq=heads.c.seq + n - 1))
        return list(Past(tx.connection, _payloads(party), party.name).calls(1))


def affected(party, n):
    events = [{"seq": seq, "time": "1", "action": TOOL_CALL, "run": "a"} for seq in range(n)]
    with transaction(party) as tx, patch.object(history, "of_run", return_value=events):
        incident = Stub(tenant=party.name, subject=Subject(run="a"))
        return len(impact.assess(tx.connection, incident).events) == n


def saving_a_case(party, n):
    incident, made = once(an_incident, party), Recording({}, [], [], None)
    with transaction(party) as tx:
        return regressions.save(tx, GATEWAY, _payloads(party), incident, f"run_{n}", made)


def recorded_calls(party, n):
    run, payloads = unique("run"), _payloads(party)
    with transaction(party) as tx:
        payload = payloads.put(tx, recording.encode(queries.call()), days=1, person=None)
    happened(party, n, run=run, detail={"payload": payload})
    with transaction(party) as tx:
        recorder = Recorder(tx.connection, payloads, None, Stub(tenant=party.name), Wanted(run=run))
        return len(list(recorder._calls())) == n


def answers_of_a_deployment(party, n):
    route = Stub(pattern=unique("route"), place="a", model="m")
    with transaction(party, SYSTEM) as tx:
        return [_differs_from(tx, route, "chat", name) for name in names(n)][-1]


def answers_of_a_route(party, n):
    route = Stub(pattern=unique("route"), place="a", model="m")
    with transaction(party, SYSTEM) as tx:
        others = [
            {"route": route.pattern, "place": name, "number": 0, "answer": "m"} for name in names(n - 1)
        ]
        tx.connection.execute(model_answers.insert(), others)
        return [_differs_from(tx, route, "chat", name) for name in ("pinned", "another")][-1]


def first_provider(party, n):
    route = Artifact(SYSTEM, Kind.MODEL_ROUTE, unique("route"))
    contents = [{"provider": name, "model": "m"} for name in names(n)]
    with transaction(party, SYSTEM) as tx:
        for content in contents:
            route.add(tx, GATEWAY, content, State.SUPERSEDED, Dossier())
        needed = list(route_versions._needed(tx.connection, Stub(models=[route.name])))
    return route_versions._keys(contents[0])["n0"] in needed


def past_differences(_, n):
    record = Stub(approval=True, server=Stub(name="a"), pinned={}, noted=names(n))
    return drift.note(None, record, {}) == names(n)


def events_of_a_run(party, n):
    run = once(a_run, party)
    with transaction(party) as tx:
        so_far = len(audit.export(tx.connection, party.name, run=run, limit=n))
    happened(party, n - so_far, "model.call", run=run)
    return not party.ok("GET", f"/runs/{run}")["truncated"]


def finding_the_first_agent(party, n):
    installation = party.gateway.installation
    lifecycle = Lifecycle(installation.secrets, installation.vault)
    for agent in [None] if n else ["scout", None]:
        with transaction(party) as tx:
            lifecycle.start(tx, operator(party.name), NewRun(agent=agent))
    with transaction(party) as tx, suppress(NotFound):
        return switch_targets.resolve(installation, tx, Switch.AGENT, "scout")
    return False


PROBES = {
    "console: Events of each listed run that are searched for a denied call": denied_first,
    "console: Calls in observe mode's report": observed_first(in_the_console),
    "incidents: Affected events": affected,
    "incidents: A tenant's cases": crowded(cases, "run", saving_a_case),
    "incidents: Calls in a case": recorded_calls,
    "models: Answering models on record for a deployment": answers_of_a_deployment,
    "models: Answering models on record for a route": answers_of_a_route,
    "observe: Calls in a report": observed_first(over_the_api),
    "policy: Audit events that are searched for them": decided_first,
    "registry: A route's versions for which a provider that has left the file is kept": first_provider,
    "review: Past differences remembered for each server, so as not to audit them again": past_differences,
    "runs: Events that it reads for them": events_of_a_run,
    "switches: Runs searched for the name of an outside agent that no key lists": crowded(
        runs, "id", finding_the_first_agent
    ),
}
