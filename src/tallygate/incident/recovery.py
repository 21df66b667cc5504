"""Brings back what was contained, a stage at a time, and only while the regression suite passes."""

from sqlalchemy import func, select

from tallygate import switches
from tallygate.alerts.tables import alerts
from tallygate.core.callers import COMMAND_LINE, Actor
from tallygate.core.errors import Conflict
from tallygate.incident import containment, records, regressions, subjects
from tallygate.incident.records import Held, Incident, Stage
from tallygate.incident.regressions import Suite
from tallygate.store import Payloads, Transaction, Vault
from tallygate.switches import Kind

_NEXT = {Stage.CONTAINED: Stage.SHADOW, Stage.SHADOW: Stage.CANARY, Stage.CANARY: Stage.FULL}
_GUARDS = {Stage.SHADOW: Held(Kind.READ_ONLY, ""), Stage.CANARY: Held(Kind.HUMAN_ONLY, "")}
#: These stop no more than the shadow stage would, so they stay for it in place of its own switch.
_NARROW = (Kind.TOOL, Kind.WRITES, Kind.READ_ONLY)
#: Only for these does `@` name a version. A model may have one in its own name.
_VERSIONED = (Kind.AGENT, Kind.PROMPT, Kind.SERVER, Kind.SKILL, Kind.REMOTE)
#: The response's own alerts.
_EXPECTED = ("switch.stop", "incident.open")


def advance(tx: Transaction, actor: Actor, payloads: Payloads, vault: Vault, incident_id: str) -> Incident:
    incident = records.unclosed(tx, incident_id)
    stage, current = _next_stage(incident), regressions.suite(tx.connection, payloads, vault, tx.tenant)
    _require_green(tx, actor, incident, current)
    if incident.stage in _GUARDS:
        _require_quiet(tx, incident)
    lifted = [
        switch
        for switch in incident.switches
        if not (_is_for_good(switch) or (stage is Stage.SHADOW and switch.kind in _NARROW))
    ]
    held = [switch for switch in incident.switches if switch not in lifted]
    shared = {one for other in _others(tx, incident) for one in other.switches}
    in_force = {
        Held(one.kind, one.target)
        for one in switches.listing(tx.connection, tx.tenant)
        if one.tenant == tx.tenant
    }
    guard = _GUARDS.get(stage) if lifted else None
    # A switch that somebody set by hand is theirs to lift.
    if guard and guard not in held and (guard not in in_force or guard in (*shared, *lifted)):
        containment.stop(tx, actor, incident, guard)
        held.append(guard)
    for switch in lifted:
        if switch in in_force and switch not in shared and switch not in held:
            switches.resume(tx, actor, *switch)
    still = list(map(str, held))
    text = f"Recovery reached {stage}. Still stopped: {', '.join(still) or 'nothing'}."
    records.log(tx, actor, incident, stage.value, text, switches=still, suite=current.digest)
    return records.move(tx, incident, stage, held)


def close(tx: Transaction, actor: Actor, incident_id: str) -> Incident:
    """It lifts nothing."""
    incident = records.unclosed(tx, incident_id)
    in_force = {Held(one.kind, one.target) for one in switches.listing(tx.connection, tx.tenant)}
    waiting = [str(one) for one in incident.switches if one in in_force and not _is_for_good(one)]
    if waiting:
        hint = "go through `tallygate incident recover`"
        raise Conflict(f"the incident still stops {', '.join(waiting)}", code="not_recovered", hint=hint)
    records.log(tx, actor, incident, "close", "Closed.")
    return records.move(tx, incident, Stage.CLOSED, incident.switches)


def _next_stage(incident: Incident) -> Stage:
    if incident.stage not in _NEXT:
        hint = "contain it first" if incident.stage is Stage.OPEN else None
        raise Conflict(f"the incident is at the stage '{incident.stage}', with nothing to recover", hint=hint)
    return _NEXT[incident.stage]


def _is_for_good(switch: Held) -> bool:
    """No replay shows that a key, a run or a bad version can be trusted again."""
    return switch.kind in (Kind.KEY, Kind.RUN) or (switch.kind in _VERSIONED and "@" in switch.target)


def _others(tx: Transaction, incident: Incident) -> list[Incident]:
    found = records.page(tx.connection, tx.tenant)
    return [other for other in found if other.id != incident.id and other.stage is not Stage.CLOSED]


def _require_green(tx: Transaction, actor: Actor, incident: Incident, current: Suite) -> None:
    last = records.timeline(tx.connection, incident, "replay", "contain")[-1]
    hint = "run `tallygate incident replay`"
    if last.step != "replay" or last.detail["suite"] != current.digest:
        message = "the regression suite has not been replayed since the last change"
        raise Conflict(message, code="not_replayed", hint=hint)
    # A key reports its own replay, which must not talk the operator into lifting the operator's switches.
    if actor == COMMAND_LINE and last.actor != actor.id:
        raise Conflict("the last replay was reported by a tenant's key", code="not_replayed", hint=hint)
    if last.detail["failed"] or not last.detail["passed"]:
        raise Conflict(
            "the regression suite does not pass", code="regression_failed", hint=f"fix it, and {hint}"
        )
    unproven = [one for one in current.regressions if one.case and not one.was_red]
    # Another incident's hold this one back only if nothing else has passed.
    if last.detail["passed"] > len(unproven):
        unproven = [one for one in unproven if one.incident == incident.id]
    if unproven:
        raise Conflict(
            f"the case {unproven[0].run} has never failed, so its pass does not show that the fault is fixed",
            code="never_red",
            hint="replay it under the rules from before the fix, or drop it with `tallygate incident drop`",
        )


def _require_quiet(tx: Transaction, incident: Incident) -> None:
    began = subjects.moment(records.timeline(tx.connection, incident, incident.stage)[-1].time)
    unseen = select(func.count()).where(
        alerts.c.tenant == tx.tenant,
        alerts.c.time >= began,
        alerts.c.acknowledged_at.is_(None),
        alerts.c.kind.not_in(_EXPECTED),
    )
    if count := tx.connection.scalar(unseen):
        message = f"nobody has acknowledged {count} of the alerts that were raised during {incident.stage}"
        raise Conflict(message, code="open_alerts", hint="see `tallygate alerts`")
