"""Watches versions that are in force: their drift, their canaries' errors and their manifests' dates."""

from functools import partial

from sqlalchemy import select

from tallygate.alerts import raise_alert
from tallygate.config.switches import Kind as Switch
from tallygate.core import clock, jsonio
from tallygate.core.callers import GATEWAY
from tallygate.registry import lifecycle
from tallygate.registry.artifacts import Artifact
from tallygate.registry.tables import artifacts
from tallygate.registry.versions import LIVE, Kind, State, Version, digest_of, next_date
from tallygate.store import Database, Transaction

#: For each version. Further differences are neither stored nor announced.
MAX_DRIFTS = 100
SWEEP_SECONDS = 5
_DUE_AT_ONCE = 100


def record_drift(
    tx: Transaction, artifact: Artifact, what: str, *, occasion: str | None = None, hold: bool = False
) -> bool:
    """Audits and alerts, once for each `occasion` (default: `what`), and rolls back a canary.

    `what` leaves the gateway as it is, so it holds none of the upstream's own text. With `hold`, the version
    is out of use until it is approved again. Returns whether this was news.
    """
    if version := mark_drifted(tx, artifact, what, digest_of(occasion or what), hold=hold):
        artifact.audit(tx, GATEWAY, "drift", version, what=what, held=hold)
        message = f"{artifact.name} differs from its review: {what}. See: tallygate registry show {artifact}"
        raise_alert(
            tx,
            f"{artifact.kind.noun}.drift",
            message,
            about={Switch.REMOTE: artifact.name} if artifact.kind is Kind.REMOTE_AGENT else None,
        )
        end_canary(tx, artifact, "drift")
    return version is not None


def mark_drifted(tx: Transaction, artifact: Artifact, what: str, mark: str, *, hold: bool) -> Version | None:
    """The version that is marked, unless there is none or it had this mark."""
    version = artifact.approved(tx.connection) or artifact.latest(tx.connection, State.CANARY)
    if version is None:
        return None
    news = mark not in version.drift and len(version.drift) < MAX_DRIFTS
    if news or (hold and not version.held):
        drift = version.drift | {mark: what} if news else version.drift
        artifact.update(tx, version, drift=jsonio.encode(drift).decode(), held=hold or version.held)
        artifact.changed(tx)
        return version
    return None


def count_use(tx: Transaction, artifact: Artifact, number: int, *, failed: bool) -> None:
    """Does nothing unless that version is the canary."""
    version = artifact.latest(tx.connection, State.CANARY, version=number)
    if version and (plan := version.canary):
        uses, errors = version.uses + 1, version.errors + failed
        artifact.update(tx, version, uses=uses, errors=errors)
        if 100 * errors > plan.max_error_percent * max(uses, plan.min_uses):
            end_canary(tx, artifact, "errors")


def end_canary(tx: Transaction, artifact: Artifact, cause: str) -> None:
    if canary := artifact.latest(tx.connection, State.CANARY):
        lifecycle.rollback(tx, GATEWAY, artifact, cause=cause)
        message = f"version {canary.number} of {artifact}, a canary, was rolled back because of {cause}"
        raise_alert(tx, "registry.rollback", message)


async def announce_dates(database: Database) -> None:
    """A model route is withheld when this finds it expired. Other kinds check their date at each use."""
    c = artifacts.c
    due = select(c.tenant, c.kind, c.name, c.version).where(c.due_at <= clock.now(), c.state.in_(LIVE))
    for row in await database.read(lambda connection: connection.execute(due.limit(_DUE_AT_ONCE)).all()):
        artifact = Artifact(row.tenant, Kind(row.kind), row.name)
        await database.write(row.tenant, partial(_announce, artifact=artifact, number=row.version))


def _announce(tx: Transaction, artifact: Artifact, number: int) -> None:
    version = artifact.latest(tx.connection, *LIVE, version=number)
    if version is None:
        return
    following = next_date(version.manifest, tx.now)
    if artifact.latest(tx.connection, version=number, due_at=following):
        # Another worker has announced it.
        return
    artifact.update(tx, version, due_at=following)
    expired = version.expires_at <= tx.now
    if expired and artifact.kind is Kind.MODEL_ROUTE:
        # Its dates are looked at only when the table of routes is built.
        artifact.changed(tx)
    event, news = (
        ("expired", "has expired, and is withheld") if expired else ("review_due", "is due for review")
    )
    artifact.audit(tx, GATEWAY, event, version)
    raise_alert(tx, f"registry.{event}", f"version {number} of {artifact} {news}")
