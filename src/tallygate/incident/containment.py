"""Stops what an incident is about, and takes its credentials out of use."""

from pydantic import Field

from tallygate import switches
from tallygate.config.fields import Section
from tallygate.core.callers import Actor
from tallygate.core.errors import Refusal
from tallygate.identity import Keys, keys
from tallygate.identity.keys import NewKey
from tallygate.incident import records, subjects
from tallygate.incident.records import Held, Incident, Stage
from tallygate.incident.subjects import Line, Subject
from tallygate.store import Transaction
from tallygate.switches import Kind, Resolve

MAX_KEYS = 1000


class Containment(Section):
    """A switch to set. Default: one on each thing that the incident is about."""

    kind: Kind | None = None
    target: Line | None = None


class Credentials(Section):
    """Keys to take out of use. Default: the one that the incident is about."""

    keys: list[Line] = Field(default_factory=list, max_length=MAX_KEYS)


def contain(
    tx: Transaction, actor: Actor, resolve: Resolve, incident_id: str, wanted: Containment
) -> Incident:
    """During recovery it starts that over, and the stage's own switch stays."""
    incident = records.unclosed(tx, incident_id)
    if wanted.target and not wanted.kind:
        raise Refusal("a target needs its kind of switch")
    named = [Held(wanted.kind, wanted.target or "")] if wanted.kind else _implied(incident.subject)
    if not named:
        raise Refusal("this incident names nothing that a switch stops", hint="name one, such as read-only")
    held = [Held(kind, resolve(tx, kind, target)) for kind, target in named]
    for switch in held:
        stop(tx, actor, incident, switch)
    spelled = list(map(str, held))
    records.log(tx, actor, incident, "contain", f"Stopped {', '.join(spelled)}.", switches=spelled)
    return records.move(tx, incident, Stage.CONTAINED, list(dict.fromkeys([*incident.switches, *held])))


def stop(tx: Transaction, actor: Actor, incident: Incident, switch: Held) -> None:
    switches.stop(tx, actor, switch.kind, switch.target, f"incident {incident.id}")


def revoke(tx: Transaction, actor: Actor, incident_id: str, wanted: Credentials) -> list[str]:
    incident = records.unclosed(tx, incident_id)
    revoked = [keys.revoke(tx, actor, key).id for key in _keys(incident, wanted)]
    records.log(tx, actor, incident, "revoke", f"Revoked {', '.join(revoked)}.", keys=revoked)
    return revoked


def rotate(tx: Transaction, actor: Actor, maker: Keys, incident_id: str, wanted: Credentials) -> list[NewKey]:
    """With no grace: the old secrets, and the run tokens that came from them, stop at once."""
    incident = records.unclosed(tx, incident_id)
    ids = _keys(incident, wanted)
    rotated = [maker.rotate(tx, actor, key) for key in ids]
    records.log(tx, actor, incident, "rotate", f"Rotated {', '.join(ids)}.", keys=ids)
    return rotated


def _keys(incident: Incident, wanted: Credentials) -> list[str]:
    if named := list(dict.fromkeys(wanted.keys or filter(None, [incident.subject.key]))):
        return named
    raise Refusal("name the keys", hint="`tallygate incident affected` lists those that made calls")


def _implied(subject: Subject) -> list[Held]:
    named = {Kind.RUN: subject.run, Kind.KEY: subject.key, Kind.TOOL: (subject.tool or "").partition("@")[0]}
    if subject.artifact:
        named[Kind(subjects.parts(subject.artifact)[0])] = subject.artifact.partition("/")[2]
    return [Held(kind, target) for kind, target in named.items() if target]
