"""A tenant's agents, each a versioned artifact. A run keeps the version that it began with."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace
from sqlalchemy import Connection

from tallygate.config.agents import Agent
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import Actor, Caller
from tallygate.core.ids import new_id
from tallygate.identity import tenants
from tallygate.registry import Artifact, Kind, State, Version, artifacts, declared, monitoring
from tallygate.registry.releases import Release
from tallygate.registry.versions import LIVE
from tallygate.runs import NewRun
from tallygate.runtime import checks
from tallygate.store import Transaction

TOPIC = artifacts.TOPIC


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
    team = tenants.get(tx.connection, tx.tenant).settings if agents else TenantSettings()
    wanted = {name: agent.model_dump(mode="json", exclude_defaults=True) for name, agent in agents.items()}
    # Other agents read a card's description, so it is scanned, reviewed and rolled back with the rest.
    for name in wanted.keys() & team.a2a.offer.keys():
        wanted[name]["description"] = team.a2a.offer[name]
    declared.declare(tx, actor, Kind.AGENT, wanted, checks.IN_ORDER, quarantine=team.registry.review_agents)


def current(connection: Connection, tenant: str, name: str) -> Version | None:
    return Artifact(tenant, Kind.AGENT, name).approved(connection)


def for_new_run(connection: Connection, caller: Caller, wanted: NewRun) -> Version | None:
    """A canary does not displace the approved version where that is asked for, as `NAME@VERSION`."""
    name, _, number = (wanted.agent or "").partition("@")
    release = Release.of(connection, Artifact(caller.tenant, Kind.AGENT, name))
    if release.approved and number == str(release.approved.number):
        release = release._replace(canary=None)
    return release.version_for(replace(caller, user=wanted.user or caller.user), run=new_id("draw"))


def count_use(tx: Transaction, name: str, number: int, *, failed: bool) -> None:
    monitoring.count_use(tx, Artifact(tx.tenant, Kind.AGENT, name), number, failed=failed)


def listing(connection: Connection, tenant: str) -> list[Listed]:
    def listed(name: str, version: Version) -> Listed:
        agent = Agent.model_validate(version.content)
        steps = {step.name: step.tools for step in agent.stages}
        time = clock.iso(version.time)
        return Listed(name, version.number, version.digest, time, agent.model, agent.public_input, steps)

    return [
        listed(*entry) for entry in artifacts.every(connection, tenant, Kind.AGENT, State.APPROVED).items()
    ]


def pinned(connection: Connection, key: tuple[str, str, int]) -> tuple[Agent, bool]:
    """One version, by tenant, name and number, and whether the agent has been withdrawn since."""
    tenant, name, number = key
    artifact = Artifact(tenant, Kind.AGENT, name)
    [version] = artifact.history(connection, 1, number + 1)
    last_withdrawn = artifact.latest(connection, State.WITHDRAWN)
    disowned = last_withdrawn is not None and last_withdrawn.number >= number
    return Agent.model_validate(version.content), disowned or not artifact.latest(connection, *LIVE)
