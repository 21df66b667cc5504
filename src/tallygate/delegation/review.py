"""Reads a remote agent's card into quarantine, and says where the agent stands."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from sqlalchemy import Connection

from tallygate.core.callers import Actor
from tallygate.core.errors import Refusal, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.core.labels import DataClass
from tallygate.delegation.remotes import Remote
from tallygate.egress import Egress
from tallygate.identity import tenants
from tallygate.registry import Candidate, Stage, State, examine, lifecycle, overview, with_manifest
from tallygate.store import Database, Transaction
from tallygate.upstreams.a2a import cards, signatures
from tallygate.upstreams.a2a.client import fetch_card

_UNSIGNED = Finding("unsigned_card", Severity.REVIEW, "card", "no signature shows who wrote this card")


@dataclass(frozen=True)
class Summary:
    tenant: str
    name: str
    in_config: bool
    status: overview.Status
    #: Of the approved version.
    digest: str | None
    #: What a run may have read, once the agent's retention is taken into account.
    clearance: DataClass


@dataclass(frozen=True)
class Review(overview.Report):
    #: Against the approved version. Each is marked ' ', '+' or '-'.
    lines: list[str]


def summary(connection: Connection, remote: Remote) -> Summary:
    standing = overview.standing(connection, remote.artifact)
    live = remote.artifact.latest(connection, State.APPROVED, State.CANARY)
    moved = live is not None and live.content["origin"] != remote.origin
    status, digest = ("quarantined", None) if moved else (standing.status, standing.digest)
    clearance = tenants.get(connection, remote.tenant).settings.a2a.clearance_of(remote.spec)
    return Summary(remote.tenant, remote.name, remote.in_config, status, digest, clearance)


def endpoint_of(remote: Remote, card: cards.Card) -> str:
    """A card must not lead the gateway, and the agent's credentials, to a host that nobody named."""
    named = card.interface.url
    if remote.spec.endpoint:
        return remote.spec.endpoint
    scheme, host, *_ = urlsplit(remote.spec.url)
    if not f"{named}/".lower().startswith(f"{scheme}://{host}/".lower()):
        raise Refusal(
            f"the card sends calls to {quoted(named)}, which is on another origin",
            code="card_elsewhere",
            hint="if that is right, set it as 'endpoint'",
        )
    return named


async def read(
    egress: Egress, database: Database, stages: Sequence[Stage], actor: Actor, remote: Remote
) -> Review:
    """A card that is forged, or is no card, is refused and never reaches quarantine."""
    card = await asyncio.to_thread(
        signatures.verified, await fetch_card(egress, remote.card_target), remote.keys
    )
    endpoint_of(remote, cards.typed(card))
    content = with_manifest({"card": card, "origin": remote.origin}, remote.spec.manifest)
    findings = [_UNSIGNED] if remote.spec.unsigned else []
    candidate = await examine(Candidate(remote.artifact, content).adding(findings), stages)
    report, pair = await database.write(remote.tenant, partial(_submit, actor, candidate))
    return Review(**vars(report), lines=(await asyncio.to_thread(pair.difference)).lines)


def _submit(
    actor: Actor, candidate: Candidate, tx: Transaction
) -> tuple[overview.Report, overview.Comparison]:
    artifact, number = candidate.artifact, lifecycle.submit(tx, actor, candidate).number
    report = overview.report(tx.connection, artifact, number)
    return report, overview.comparison(tx.connection, artifact, number)
