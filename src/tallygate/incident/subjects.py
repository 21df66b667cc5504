"""What an incident is about."""

from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, select

from tallygate import alerts
from tallygate.audit.tables import events
from tallygate.config.fields import Section
from tallygate.core import clock, jsonio
from tallygate.core.errors import NotFound, Refusal, quoted
from tallygate.identity import keys
from tallygate.registry import Artifact, Kind, Version, items, lifecycle
from tallygate.runs import records as runs
from tallygate.store import Transaction

#: How far back an incident reaches, unless it is about one run or says otherwise.
DEFAULT_WINDOW = "24h"

KINDS = {"server": Kind.MCP_SERVER, "agent": Kind.AGENT, "skill": Kind.SKILL, "remote": Kind.REMOTE_AGENT}
ROUTE = "route"

Line = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f\x7f]+$")]


class Subject(Section):
    """A call is affected if it fits all that is given."""

    alert: Line | None = None
    """An alert's id. With nothing else named, the incident is about what the alert is about."""
    run: Line | None = None
    """A run's id. The runs that it delegated to go with it."""
    key: Line | None = None
    """A key's id."""
    tool: Line | None = None
    """`SERVER/TOOL`, or `SERVER/TOOL@DIGEST` for one definition of it."""
    artifact: Line | None = None
    """`KIND/NAME` or `KIND/NAME@NUMBER`, for a server, agent, skill or remote; or `route/NAME`."""
    source: Line | None = None
    """A source of documents or notes, as `erase --source` takes it."""
    since: Line | None = None
    """An ISO 8601 time, or a time ago such as `3h`. Default: `24h`, or when the run began."""
    until: Line | None = None
    """The same. Default: no end."""

    @property
    def names_something(self) -> bool:
        return any((self.run, self.key, self.tool, self.artifact, self.source))


def settled(tx: Transaction, wanted: Subject) -> Subject:
    """With fixed times. A mistyped name is refused, since it would look as if nothing was affected."""
    connection, tenant, start = tx.connection, tx.tenant, tx.now
    if not (wanted.names_something or wanted.alert or wanted.since):
        raise Refusal(
            "say what the incident is about", hint="give an alert, run, key, tool, artifact, source or since"
        )
    _check_names(connection, tenant, wanted)
    if wanted.alert:
        alert = alerts.get(connection, tenant, wanted.alert)
        start = moment(alert.time)
        if not wanted.names_something:
            wanted = wanted.model_copy(update=_narrowest(alert.about))
    run = runs.find(connection, tenant, wanted.run) if wanted.run else None
    earliest = run.created_at if run else start - clock.parse_duration(DEFAULT_WINDOW)
    since = moment(wanted.since) if wanted.since else earliest
    until = moment(wanted.until) if wanted.until else None
    if since > (tx.now if until is None else until):
        raise Refusal("the window ends before it begins")
    window = {"since": clock.iso(since), "until": None if until is None else clock.iso(until)}
    return wanted.model_copy(update=window)


def moment(text: str) -> int:
    if "-" not in text:
        return max(clock.now() - clock.parse_duration(text), 0)
    try:
        found = clock.from_datetime(datetime.fromisoformat(text))
        clock.to_datetime(found)
    except (ValueError, OverflowError):
        raise Refusal(
            f"{quoted(text)} is not a time", hint="write it like 3h or 2030-01-31T12:00:00Z"
        ) from None
    return found


def parts(artifact: str) -> tuple[str, str, str]:
    """Its kind, its name, and its number if it has one."""
    kind, _, rest = artifact.partition("/")
    name, _, number = (rest, "", "") if kind == ROUTE else rest.partition("@")
    if not name or kind not in (*KINDS, ROUTE):
        hint = f"write KIND/NAME or KIND/NAME@NUMBER; the kinds are {', '.join([*KINDS, ROUTE])}"
        raise Refusal(f"{quoted(artifact)} is not an artifact", hint=hint)
    return kind, name, number


def version_of(connection: Connection, tenant: str, artifact: str) -> Version | None:
    """None if it names no version."""
    kind, name, number = parts(artifact)
    if not number:
        return None
    numbered = number.isascii() and number.isdigit() and len(number) < 10
    if numbered and (found := Artifact(tenant, KINDS[kind], name).latest(connection, version=int(number))):
        return found
    raise NotFound(f"{quoted(name)} has no version {quoted(number)}", hint="see `tallygate registry list`")


def _check_names(connection: Connection, tenant: str, wanted: Subject) -> None:
    if wanted.run and not runs.find(connection, tenant, wanted.run):
        raise runs.missing()
    if wanted.key:
        keys.get(connection, tenant, wanted.key)
    if wanted.tool:
        _check_tool(connection, tenant, wanted.tool.partition("@")[0])
    if wanted.artifact and not version_of(connection, tenant, wanted.artifact):
        kind, name, _ = parts(wanted.artifact)
        # An agent outside the gateway is in no registry.
        if kind not in (ROUTE, "agent"):
            lifecycle.require(connection, Artifact(tenant, KINDS[kind], name))


def _check_tool(connection: Connection, tenant: str, tool: str) -> None:
    """The record knows built-in tools too, and those that have since been removed."""
    server, _, name = tool.partition("/")
    if not (server and name):
        raise Refusal(f"{quoted(tool)} is not a tool", hint="write SERVER/TOOL")
    pinned = Artifact(tenant, Kind.MCP_SERVER, server).latest(connection)
    if pinned and items.key_of(items.TOOL, name) in pinned.content["items"]:
        return
    named = events.c.body.contains(f'"resource":{jsonio.encode(tool).decode()}', autoescape=True)
    if not connection.scalar(select(events.c.seq).where(events.c.tenant == tenant, named).limit(1)):
        raise NotFound(f"there is no tool {quoted(tool)} in the registry or on the record")


def _narrowest(about: dict[str, str]) -> dict[str, str]:
    for kind in ("run", "key", "tool"):
        if kind in about:
            return {kind: about[kind]}
    named = (f"{kind}/{about[kind].partition('@')[0]}" for kind in KINDS if kind in about)
    return {"artifact": first} if (first := next(named, None)) else {}
