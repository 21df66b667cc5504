"""Finds the runs, keys, versions and tenants that an incident touched."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from sqlalchemy import Connection, or_

from tallygate.core import wildcards
from tallygate.core.errors import TooLarge
from tallygate.core.jsonio import Json
from tallygate.flow import tasks
from tallygate.identity import tenants
from tallygate.incident import history, subjects
from tallygate.incident.records import Incident
from tallygate.incident.subjects import Subject
from tallygate.knowledge import purge as knowledge
from tallygate.registry import Artifact, Version, items
from tallygate.registry import records as servers
from tallygate.runs import records as runs
from tallygate.skills.definitions import LIST
from tallygate.skills.definitions import SERVER as SKILLS

MAX_EVENTS = 200_000
#: How many are read for each further tenant, once a search of all tenants has read `MAX_EVENTS`.
SAMPLE_EVENTS = 100

_CALLS = ("tool.", "model.call", "resource.", "prompt.", "lookup.", "run.start")

Test = Callable[[Json], bool]


@dataclass(frozen=True)
class Affected:
    #: The times of the first and the last event.
    first: str | None
    last: str | None
    runs: list[str]
    #: The credentials that made calls.
    keys: list[str]
    #: How many users were acted for.
    users: int
    #: By `agents`, `models`, `policies` and `tools`: each version, and how many events name it.
    versions: dict[str, dict[str, int]]
    events: int
    #: More events fit than were read, and the rest describes only those that were.
    truncated: bool = False


@dataclass(frozen=True)
class Impact:
    incident: Incident
    #: In order: those that fit the subject, and all others of the same runs.
    events: list[Json]

    @property
    def runs(self) -> list[str]:
        return _runs(self.events)

    def summary(self) -> Affected:
        return _summary(self.events)


def assess(connection: Connection, incident: Incident) -> Impact:
    """It reads the whole window, so hold no transaction meanwhile."""
    version = _version(connection, incident)
    events = _events(connection, incident.tenant, incident.subject, version, MAX_EVENTS)
    if len(events) > MAX_EVENTS:
        hint = "narrow it with `tallygate incident scope`"
        raise TooLarge(f"the incident covers more than {MAX_EVENTS:,} events", hint=hint)
    return Impact(incident, events)


def by_tenant(connection: Connection, incident: Incident, *, own: bool) -> dict[str, Affected]:
    """For the operator alone. It misses no tenant, however much fits. With `own`, the incident's leads."""
    version = _version(connection, incident)
    first = [(incident.tenant, version)] if own else []
    found, left = {}, MAX_EVENTS
    for tenant, theirs in chain(first, _other_tenants(connection, incident, version)):
        most = max(left, SAMPLE_EVENTS)
        events = _events(connection, tenant, incident.subject, theirs, most)
        left -= len(events)
        if events or tenant == incident.tenant:
            found[tenant] = replace(_summary(events[:most]), truncated=len(events) > most)
    return found


def _other_tenants(
    connection: Connection, incident: Incident, version: Version | None
) -> Iterator[tuple[str, Version | None]]:
    """A run or a key is one tenant's, and a version is known by its content."""
    subject = incident.subject
    for tenant in () if subject.run or subject.key else tenants.every(connection):
        theirs = _same_version(connection, tenant.name, subject, version) if version else None
        if tenant.name != incident.tenant and (theirs or not version):
            yield tenant.name, theirs


def _version(connection: Connection, incident: Incident) -> Version | None:
    artifact = incident.subject.artifact
    return subjects.version_of(connection, incident.tenant, artifact) if artifact else None


def _same_version(connection: Connection, tenant: str, subject: Subject, version: Version) -> Version | None:
    kind, name, _ = subjects.parts(subject.artifact or "")
    known = Artifact(tenant, subjects.KINDS[kind], name).history(connection, MAX_EVENTS, None)
    # Each tenant has its own contracts and address for a server.
    same = (
        v
        for v in reversed(known)
        if v.content.get("items", v.digest) == version.content.get("items", version.digest)
    )
    return next(same, None)


def _events(
    connection: Connection, tenant: str, subject: Subject, version: Version | None, most: int
) -> list[Json]:
    """It stops once it has more than `most`."""
    tests = list(_tests(connection, tenant, subject, version))
    found: dict[int, Json] = {}
    seen: set[str] = set()
    for event in _candidates(connection, tenant, subject):
        run = event.get("run")
        if run in seen or event["action"].startswith("incident.") or not all(test(event) for test in tests):
            continue
        # What a run has read, those that it delegated to may have acted on.
        for member in _family(connection, tenant, run) if run else ():
            seen.add(member)
            found |= {its["seq"]: its for its in history.of_run(connection, tenant, member)}
        found[event["seq"]] = event
        if len(found) > most:
            break
    return [found[seq] for seq in sorted(found)]


def _candidates(connection: Connection, tenant: str, subject: Subject) -> Iterator[Json]:
    since, until = subject.since or "", subject.until
    if not subject.run:
        return history.between(connection, tenant, since, until, *_sieves(subject))
    family = _family(connection, tenant, subject.run)
    theirs = chain.from_iterable(history.of_run(connection, tenant, run) for run in family)
    return (event for event in theirs if since <= event["time"] <= (until or event["time"]))


def _sieves(subject: Subject) -> Iterator[history.Condition]:
    """What the database can rule out. Each must let through every event that `_tests` would take."""
    if subject.key:
        yield history.mentions(subject.key)
    if subject.tool:
        yield history.mentions(subject.tool.partition("@")[0], at_end=True)
    if subject.artifact:
        kind, name, _ = subjects.parts(subject.artifact)
        text = f"{SKILLS}/" if kind == "skill" else name.partition("*")[0]
        yield history.mentions(text, at_end=kind == subjects.ROUTE and text == name)
    if subject.source:
        texts = (subject.source.partition("*")[0], "knowledge/", "memory.")
        yield or_(history.IN_A_RUN, *map(history.mentions, texts))


def _family(connection: Connection, tenant: str, run: str) -> list[str]:
    family = [run]
    for parent in family:
        family += runs.children(connection, tenant, parent)
    return family


def _tests(connection: Connection, tenant: str, subject: Subject, version: Version | None) -> Iterator[Test]:
    if subject.key:
        yield lambda event: event["actor"]["id"] == subject.key
    if subject.tool:
        tool, _, digest = subject.tool.partition("@")
        yield lambda event: event.get("resource") == tool and _tool_version(event).startswith(digest)
    if subject.artifact:
        yield _uses(subject.artifact, version)
    if subject.source:
        yield _has_read(connection, tenant, subject.source)


def _uses(artifact: str, version: Version | None) -> Test:
    """Where an event names no version, any use since that version was added counts."""
    kind, name, _ = subjects.parts(artifact)
    pins = set(items.digests_of(version.content.get("items", {})).values()) if version else set()

    def fits(event: Json) -> bool:
        resource = event.get("resource", "")
        if kind == "agent":
            agent, _, number = event["actor"].get("agent", "").partition("@")
            return agent == name and (version is None or number == str(version.number))
        if version and subjects.moment(event["time"]) < version.time:
            return False
        if kind == "server":
            used = _tool_version(event)
            return resource.startswith(f"{name}/") and (not (version and used) or used in pins)
        if kind == "skill":
            # Which skill was read is in a call's arguments, and not on the record.
            return bool(resource.startswith(f"{SKILLS}/") and resource != f"{SKILLS}/{LIST}")
        if kind == subjects.ROUTE:
            return event["action"].startswith("model.") and wildcards.match(name, resource) is not None
        return bool(resource == f"remote/{name}")

    return fits


def _has_read(connection: Connection, tenant: str, source: str) -> Test:
    """The record does not say which documents a search found, so for a source of documents all count."""
    is_server = source.partition("/")[0] in servers.names(connection, tenant)
    is_other = is_server or source.startswith(("agent:", "key_"))
    has_documents = not is_other or bool(knowledge.from_source(connection, tenant, source))

    def is_it(name: str) -> bool:
        if has_documents and name.startswith("knowledge/"):
            return True
        return source == name.partition("/")[0] or wildcards.match(source, name) is not None

    @cache
    def labelled(run: str) -> bool:
        labels = tasks.read(connection, tenant, run)
        return labels is not None and any(is_it(label.source) for label in labels.entries)

    def fits(event: Json) -> bool:
        actor = event["actor"]
        writer = f"agent:{actor['agent'].partition('@')[0]}" if "agent" in actor else actor["id"]
        wrote = event["action"].startswith("memory.") and writer == source
        return wrote or is_it(event.get("resource", "")) or ("run" in event and labelled(event["run"]))

    return fits


def _runs(events: list[Json]) -> list[str]:
    return list(dict.fromkeys(event["run"] for event in events if "run" in event))


def _tool_version(event: Json) -> str:
    return str(event.get("detail", {}).get("tool_version", ""))


def _summary(events: list[Json]) -> Affected:
    versions: dict[str, Counter[str]] = {
        name: Counter() for name in ("agents", "models", "policies", "tools")
    }
    for event in events:
        detail = event.get("detail", {})
        named = {
            "agents": event["actor"].get("agent"),
            "models": "provider" in detail
            and f"{event.get('resource')}: {detail['provider']}/{detail.get('model')}",
            "policies": detail.get("policy"),
            "tools": _tool_version(event) and f"{event['resource']}@{_tool_version(event)}",
        }
        for kind, name in named.items():
            if name:
                versions[kind][name] += 1
    return Affected(
        first=events[0]["time"] if events else None,
        last=events[-1]["time"] if events else None,
        runs=_runs(events),
        keys=sorted({event["actor"]["id"] for event in events if event["action"].startswith(_CALLS)}),
        users=len({event["actor"]["user"] for event in events if "user" in event["actor"]}),
        versions={kind: dict(counts) for kind, counts in versions.items()},
        events=len(events),
    )
