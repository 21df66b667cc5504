"""Which version of an artifact a caller gets."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection

from tallygate.core.callers import Caller
from tallygate.core.errors import Unavailable
from tallygate.registry import artifacts, monitoring
from tallygate.registry.artifacts import TOPIC, Artifact
from tallygate.registry.versions import Kind, State, Version
from tallygate.store import Cached, Changes, Database


class Release(NamedTuple):
    approved: Version | None
    canary: Version | None

    @classmethod
    def of(cls, connection: Connection, artifact: Artifact) -> "Release":
        return cls(artifact.approved(connection), artifact.latest(connection, State.CANARY))

    def version_for(self, caller: Caller, run: str | None = None) -> Version | None:
        """None if what it would get is held or has expired. `run` is one that the caller is starting."""
        version = self.canary if self.canary and gets(caller, self.canary, run) else self.approved
        return version if version and version.usable else None


def gets(caller: Caller, canary: Version, run: str | None = None) -> bool:
    """The same answer on every worker, for a run and all that it delegates to."""
    plan = canary.canary
    if plan is None or caller.key in plan.keys or caller.user in plan.users:
        return plan is not None
    # With a plain key a list belongs to no run while the call that follows does, and the two must agree.
    task = (caller.root or caller.run) if caller.holds_run_token else run
    drawn = sha256(f"{canary.digest} {task or (caller.key, caller.user)}".encode()).digest()
    return int.from_bytes(drawn[:8]) % 100 < plan.percent


async def count_use(database: Database, artifact: Artifact, version: Version, *, failed: bool) -> None:
    """Costs nothing unless `version` is a canary. The use has happened, so an outage must not fail it."""
    if version.state is State.CANARY:
        count = partial(monitoring.count_use, artifact=artifact, number=version.number, failed=failed)
        with suppress(Unavailable):
            await database.write(artifact.tenant, count)


class Releases:
    """A worker's cache of one kind."""

    def __init__(self, changes: Changes, kind: Kind) -> None:
        self._database = changes.database
        self._kind = kind
        self._releases = Cached(changes, self._load, TOPIC)

    async def get(self, caller: Caller, name: str) -> Version | None:
        release = (await self._releases.get(caller.tenant)).get(name)
        return release.version_for(caller) if release else None

    async def every(self, caller: Caller) -> dict[str, Version]:
        """In name order."""
        releases = await self._releases.get(caller.tenant)
        return {name: version for name, one in releases.items() if (version := one.version_for(caller))}

    async def count_use(self, caller: Caller, name: str, version: Version, *, failed: bool) -> None:
        await count_use(self._database, Artifact(caller.tenant, self._kind, name), version, failed=failed)

    def _load(self, connection: Connection, tenant: str) -> Mapping[str, Release]:
        # A promotion between these two reads leaves a version in both, and never in neither.
        canaries = artifacts.every(connection, tenant, self._kind, State.CANARY)
        approved = artifacts.every(connection, tenant, self._kind, State.APPROVED)
        return {
            name: Release(approved.get(name), canaries.get(name)) for name in sorted({*approved, *canaries})
        }
