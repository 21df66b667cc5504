"""What the registry pins of a skill, and the stored files behind it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Literal

from sqlalchemy import Connection, Delete, delete, func, insert, select

from tallygate.alerts import raise_alert
from tallygate.config.switches import Kind as Switch
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, Unavailable, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import Artifact, Candidate, State, Version, digest_of, lifecycle, record_drift
from tallygate.registry.versions import LIVE, PAST, WAITING, with_manifest
from tallygate.skills import scripts
from tallygate.skills.loading import Bundle
from tallygate.skills.tables import skill_files
from tallygate.store import Database, Transaction

Source = Literal["operator", "tenant"]

#: Of each skill, the files of this many of the newest versions are kept, and of as many approved ones.
KEPT_VERSIONS = 20
MAX_STORED_BYTES = 2**30
#: An exported copy of a version further back than this counts as edited.
MAX_RECALLED = 200

_c = skill_files.c


class Altered(Conflict):
    code = "skill_altered"

    def __init__(self, name: str) -> None:
        super().__init__(
            f"the stored files of the skill {quoted(name)} do not match its digest",
            hint="add and approve it again",
        )


def content_of(bundle: Bundle, source: Source) -> Json:
    """Who added it is pinned too, since that bounds what it can be granted."""
    files = {path: {"sha256": bundle.hashes[path], "size": len(data)} for path, data in bundle.files.items()}
    content = {
        "added_by": source,
        "front_matter": bundle.front_matter(),
        "files": files,
        "scripts": scripts.among(bundle.files),
    }
    return with_manifest(content, bundle.manifest())


def hashes_of(version: Version) -> Mapping[str, str]:
    return {path: file["sha256"] for path, file in version.content["files"].items()}


def once_approved(connection: Connection, artifact: Artifact) -> list[Mapping[str, str]]:
    """The hashes of each recent version that a client may have a copy of."""
    return list(map(hashes_of, artifact.history(connection, MAX_RECALLED, None, *LIVE, *PAST)))


def submit(tx: Transaction, actor: Actor, candidate: Candidate, bundle: Bundle) -> Version:
    """Stores each file afresh, which also mends a stored copy that was altered."""
    artifact = candidate.artifact
    version = lifecycle.submit(tx, actor, candidate)
    kept = artifact.history(tx.connection, KEPT_VERSIONS, None)
    kept += artifact.history(tx.connection, KEPT_VERSIONS, None, *LIVE, State.SUPERSEDED)
    new = {bundle.hashes[path]: data for path, data in bundle.files.items()}
    others = {sha256 for one in kept for sha256 in hashes_of(one).values()} - new.keys()
    tx.connection.execute(_all_files(artifact).where(_c.sha256.not_in(others)))
    rows = [
        {"tenant": artifact.tenant, "skill": artifact.name, "sha256": sha256, "content": data}
        for sha256, data in new.items()
    ]
    tx.connection.execute(insert(skill_files), rows)
    stored = select(func.sum(func.length(_c.content))).where(_c.tenant == artifact.tenant)
    if (tx.connection.scalar(stored) or 0) > MAX_STORED_BYTES:
        raise Conflict(
            f"a tenant's skills can take at most {MAX_STORED_BYTES >> 20:,} MiB",
            code="skills_too_large",
            hint="remove one",
        )
    return version


def remove(tx: Transaction, actor: Actor, artifact: Artifact) -> None:
    lifecycle.require(tx.connection, artifact)
    lifecycle.withdraw(tx, actor, artifact)
    tx.connection.execute(_all_files(artifact))


def intact(connection: Connection, artifact: Artifact, version: Version) -> Bundle | None:
    """None unless the record and every one of its files are as they were pinned."""
    if digest_of(version.content) != version.digest:
        return None
    wanted = hashes_of(version)
    query = select(_c.sha256, _c.content).filter_by(tenant=artifact.tenant, skill=artifact.name)
    stored = dict(connection.execute(query.where(_c.sha256.in_(wanted.values()))).all())
    bundle = Bundle({path: data for path in wanted if isinstance(data := stored.get(wanted[path]), bytes)})
    return bundle if bundle.hashes == wanted else None


async def load(database: Database, artifact: Artifact, version: Version) -> Bundle:
    """Nothing is cached, so each use checks all of the skill again."""
    if bundle := await database.read(partial(intact, artifact=artifact, version=version)):
        return bundle
    raise await altered(database, artifact, version)


async def altered(database: Database, artifact: Artifact, version: Version) -> Altered:
    """Raises the alarm, and takes the version out of use."""
    with suppress(Unavailable):
        await database.write(artifact.tenant, partial(_raise_alarm, artifact=artifact, seen=version))
    return Altered(artifact.name)


def _raise_alarm(tx: Transaction, artifact: Artifact, seen: Version) -> None:
    """A version that has been removed or replaced meanwhile has lost its files rightly."""
    version = artifact.latest(tx.connection, *LIVE, *WAITING, version=seen.number)
    if version is None or intact(tx.connection, artifact, version):
        return
    what = f"the stored files of version {version.number} do not match its digest"
    if version.state in LIVE:
        record_drift(tx, artifact, what, hold=version.state is State.APPROVED)
    else:
        raise_alert(
            tx,
            "skill.drift",
            f"{artifact.name}: {what}",
            occasion=version.digest,
            about={Switch.SKILL: artifact.name},
        )


def _all_files(artifact: Artifact) -> Delete:
    return delete(skill_files).filter_by(tenant=artifact.tenant, skill=artifact.name)
