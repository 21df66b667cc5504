"""Artifacts that the operator's file approves by declaring them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, delete, select

from tallygate.alerts import raise_alert
from tallygate.core.callers import Actor
from tallygate.core.findings import verdict
from tallygate.core.jsonio import Json
from tallygate.registry import artifacts, lifecycle, trials
from tallygate.registry.artifacts import Artifact
from tallygate.registry.candidates import Candidate, Check, examine_now
from tallygate.registry.tables import declarations
from tallygate.registry.versions import LIVE, WAITING, Kind, State, digest_of
from tallygate.store import Transaction

_c = declarations.c


def declare(
    tx: Transaction,
    actor: Actor,
    kind: Kind,
    wanted: Mapping[str, Json],
    checks: Sequence[Check] = (),
    *,
    quarantine: bool = False,
) -> None:
    """Gives each changed one a new version, and withdraws those that are left out.

    A restart must not undo a rollback or a withdrawal, so one that the file has not changed is left alone.
    One that has cases to pass always waits in quarantine.
    """
    before = digests(tx.connection, tx.tenant, kind)
    for name in before.keys() - wanted.keys():
        tx.connection.execute(delete(declarations).filter_by(tenant=tx.tenant, kind=kind.value, name=name))
    for name in sorted(artifacts.names(tx.connection, tx.tenant, kind, *WAITING, *LIVE) - wanted.keys()):
        lifecycle.withdraw(tx, actor, Artifact(tx.tenant, kind, name))
    waiting = artifacts.names(tx.connection, tx.tenant, kind, *WAITING)
    for name, content in wanted.items():
        artifact, digest = Artifact(tx.tenant, kind, name), digest_of(content)
        held = quarantine or trials.order_for(tx.connection, artifact) is not None
        if before.get(name) != digest or (name in waiting and not held):
            tx.upsert(declarations, tenant=tx.tenant, kind=kind.value, name=name, digest=digest)
            _publish(tx, actor, Candidate(artifact, content), checks, held)


def digests(connection: Connection, tenant: str, kind: Kind) -> dict[str, str]:
    """What the file declares now, by name."""
    query = select(_c.name, _c.digest).where(_c.tenant == tenant, _c.kind == kind.value)
    return {row.name: row.digest for row in connection.execute(query)}


def _publish(
    tx: Transaction, actor: Actor, candidate: Candidate, checks: Sequence[Check], quarantine: bool
) -> None:
    artifact = candidate.artifact
    artifact.forget_waiting(tx)
    approved = artifact.approved(tx.connection)
    if approved and approved.digest == digest_of(candidate.content):
        if artifact.latest(tx.connection, State.CANARY):
            lifecycle.rollback(tx, actor, artifact)
        return
    candidate = examine_now(candidate, approved, checks)
    if quarantine:
        lifecycle.submit(tx, actor, candidate)
        return
    outcome = verdict(candidate.dossier.findings)
    lifecycle.pin(tx, actor, candidate, "publish", verdict=outcome)
    if outcome == "block":
        message = f"the config file put {artifact} in force with a finding that would block its approval"
        raise_alert(tx, "registry.findings", f"{message}. See: tallygate registry show {artifact}")
