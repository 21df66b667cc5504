"""A tenant's agents, each a versioned artifact. A run keeps the version that it began with."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from tallygate import audit
from tallygate.config.agents import Agent
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.registry.artifacts import Artifact, Kind, State, Version, digest_of
from tallygate.registry.tables import artifacts
from tallygate.store import Transaction

TOPIC = "agents"

_c = artifacts.c


@dataclass(frozen=True)
class Listed:
    """An agent, without its instructions."""

    name: str
    version: int
    digest: str
    published_at: str
    model: str
    public_input: bool
    #: The tools of each step, in order.
    steps: dict[str, list[str]]


def declare(tx: Transaction, actor: Actor, agents: Mapping[str, Agent]) -> None:
    """Gives each changed agent a new version, and withdraws those that are left out."""
    before = in_force(tx.connection, tx.tenant)
    for name in before.keys() - agents.keys():
        Artifact(tx.tenant, Kind.AGENT, name).withdraw(tx)
        audit.record(tx, actor, "agent.withdraw", resource=name)
        tx.changed(TOPIC)
    for name, agent in agents.items():
        content = agent.model_dump(mode="json", exclude_defaults=True)
        if name not in before or before[name].digest != digest_of(content):
            version = Artifact(tx.tenant, Kind.AGENT, name).approve(tx, actor, content)
            detail = {"version": version.number, "digest": version.digest}
            audit.record(tx, actor, "agent.publish", resource=name, detail=detail)
            tx.changed(TOPIC)


def current(connection: Connection, tenant: str, name: str) -> Version | None:
    return Artifact(tenant, Kind.AGENT, name).approved(connection)


def in_force(connection: Connection, tenant: str) -> dict[str, Version]:
    query = select(_c.name).where(_c.tenant == tenant, _c.kind == Kind.AGENT, _c.state == State.APPROVED)
    names = sorted(connection.scalars(query))
    return {name: version for name in names if (version := current(connection, tenant, name))}


def listing(connection: Connection, tenant: str) -> list[Listed]:
    def listed(name: str, version: Version) -> Listed:
        agent = Agent.model_validate(version.content)
        steps = {step.name: step.tools for step in agent.stages}
        time = clock.iso(version.time)
        return Listed(name, version.number, version.digest, time, agent.model, agent.public_input, steps)

    return [listed(*entry) for entry in in_force(connection, tenant).items()]


def pinned(connection: Connection, key: tuple[str, str, int]) -> tuple[Agent, bool]:
    """One version, by tenant, name and number, and whether the agent has been withdrawn since."""
    tenant, name, number = key
    query = select(_c.version, _c.state, _c.content).where(
        _c.tenant == tenant, _c.kind == Kind.AGENT, _c.name == name, _c.version >= number
    )
    since = connection.execute(query.order_by(_c.version)).all()
    return Agent.model_validate_json(since[0].content), any(row.state == State.WITHDRAWN for row in since)
