"""The steps of every artifact's life. Each is audited."""

from msgspec import structs
from sqlalchemy import Connection

from tallygate.config.registry import Canary
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, Refusal, quoted
from tallygate.core.findings import Severity, verdict
from tallygate.registry import artifacts, trials
from tallygate.registry.artifacts import Artifact
from tallygate.registry.candidates import Candidate
from tallygate.registry.versions import LIVE, WAITING, Dossier, State, Version
from tallygate.store import Transaction

MAX_OF_A_KIND = 1000
MAX_REASON_CHARACTERS = 500


def submit(tx: Transaction, actor: Actor, candidate: Candidate) -> Version:
    """Into quarantine, in place of whatever waited there. Nobody can use it yet."""
    artifact = candidate.artifact
    others = artifacts.names(tx.connection, tx.tenant, artifact.kind, *WAITING, *LIVE) - {artifact.name}
    if len(others) >= MAX_OF_A_KIND:
        raise Conflict(f"a tenant can have at most {MAX_OF_A_KIND} of one kind", code="too_many_artifacts")
    artifact.forget_waiting(tx)
    version = artifact.add(tx, actor, candidate.content, State.QUARANTINED, candidate.dossier)
    artifact.audit(tx, actor, "submit", version, verdict=verdict(candidate.dossier.findings))
    return version


def find(connection: Connection, artifact: Artifact, digest: str) -> Version:
    waiting = artifact.latest(connection, *WAITING, digest=digest)
    if version := waiting or artifact.latest(connection, digest=digest):
        return version
    require(connection, artifact)
    raise Conflict(
        f"no version of {quoted(artifact.name)} has the digest {quoted(digest)}",
        code="review_outdated",
        hint="review it again",
    )


def require(connection: Connection, artifact: Artifact) -> Version:
    """Its newest version."""
    if version := artifact.latest(connection):
        return version
    raise artifact.missing()


def in_force(connection: Connection, artifact: Artifact) -> Version:
    if version := artifact.approved(connection):
        return version
    raise Conflict(f"{quoted(artifact.name)} is not approved")


def approve(
    tx: Transaction,
    actor: Actor,
    artifact: Artifact,
    digest: str,
    *,
    override: str | None = None,
    canary: Canary | None = None,
) -> Version:
    """Puts the version with this digest in force: for all, or as a canary. It may be an earlier one."""
    chosen = find(tx.connection, artifact, digest)
    dossier = cleared(tx, actor, artifact, artifact.dossier(tx.connection, chosen), override)
    artifact.forget_waiting(tx, digest=digest)
    return pin(tx, actor, Candidate(artifact, chosen.content, dossier), "approve", canary)


def cleared(
    tx: Transaction, actor: Actor, artifact: Artifact, dossier: Dossier, reason: str | None
) -> Dossier:
    """Refuses if a finding blocks, unless there is a `reason` to override it."""
    owed = trials.owed(tx.connection, artifact, dossier)
    blocking = [finding for finding in (*dossier.findings, *owed) if finding.severity is Severity.BLOCK]
    if not blocking:
        return dossier
    rules = sorted({finding.rule for finding in blocking})
    if reason is None:
        remedy = "mend them, or give a reason with --override, or in the API with 'override'"
        raise Conflict(
            f"{quoted(artifact.name)} has findings that block its approval: {', '.join(rules)}",
            code="blocked_by_findings",
            hint=owed[0].message if blocking == owed else remedy,
        )
    if not 0 < len(reason.strip()) <= MAX_REASON_CHARACTERS:
        raise Refusal(f"an override needs a reason of 1 to {MAX_REASON_CHARACTERS} characters")
    artifact.audit(tx, actor, "override", None, rules=rules, reason=reason)
    return structs.replace(dossier, override=reason)


def pin(
    tx: Transaction,
    actor: Actor,
    candidate: Candidate,
    verb: str,
    canary: Canary | None = None,
    **detail: object,
) -> Version:
    """For content that has been cleared. It ends any earlier canary."""
    artifact = candidate.artifact
    artifact.end(tx, actor, State.CANARY, to=State.ROLLED_BACK)
    if canary:
        verb = "canary"
        detail |= {"percent": canary.percent, "keys": len(canary.keys), "users": len(canary.users)}
    else:
        artifact.end(tx, actor, State.APPROVED, to=State.SUPERSEDED)
    state = State.CANARY if canary else State.APPROVED
    version = artifact.add(tx, actor, candidate.content, state, candidate.dossier, canary)
    artifact.audit(tx, actor, verb, version, **detail)
    return version


def promote(tx: Transaction, actor: Actor, artifact: Artifact) -> Version:
    """Gives everybody the canary."""
    require(tx.connection, artifact)
    canary = artifact.latest(tx.connection, State.CANARY)
    if canary is None:
        raise Conflict(f"{quoted(artifact.name)} has no canary", code="no_canary")
    artifact.end(tx, actor, State.APPROVED, to=State.SUPERSEDED)
    artifact.update(tx, canary, state=State.APPROVED.value)
    artifact.audit(tx, actor, "promote", canary, uses=canary.uses, errors=canary.errors)
    return canary


def rollback(tx: Transaction, actor: Actor, artifact: Artifact, **detail: object) -> Version | None:
    """Ends the canary, or with none goes back one approval. Returns the version that everybody then gets."""
    require(tx.connection, artifact)
    current = artifact.approved(tx.connection)
    if ended := artifact.latest(tx.connection, State.CANARY):
        restored = current
    else:
        # A withdrawal disowns all that came before it.
        ended, restored = current, artifact.latest(tx.connection, State.SUPERSEDED, State.WITHDRAWN)
        if not (ended and restored and restored.state is State.SUPERSEDED):
            raise Conflict(
                f"{quoted(artifact.name)} has no earlier version to go back to",
                code="nothing_to_roll_back",
                hint="withdraw it to take it out of use",
            )
    artifact.end(tx, actor, ended.state, to=State.ROLLED_BACK)
    if restored:
        artifact.update(tx, restored, state=State.APPROVED.value, ended_by=None)
    artifact.audit(tx, actor, "rollback", ended, restored=restored and restored.number, **detail)
    return artifact.approved(tx.connection)


def withdraw(tx: Transaction, actor: Actor, artifact: Artifact) -> None:
    """Takes it from everybody, and empties its quarantine."""
    artifact.forget_waiting(tx)
    artifact.end(tx, actor, *LIVE, to=State.WITHDRAWN)
    artifact.audit(tx, actor, "withdraw", None)
