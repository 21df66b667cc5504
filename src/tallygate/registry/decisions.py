"""What a person may decide about an artifact of any kind: `lifecycle`, with what each kind adds to it."""

from collections.abc import Callable

from tallygate.config.registry import Canary
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, quoted
from tallygate.registry import declared, drift, lifecycle, overview, records, review, route_versions
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import Kind, State
from tallygate.store import Transaction, Vault

Decision = Callable[[Transaction, Vault, Actor, Artifact], None]


def approve(
    tx: Transaction,
    vault: Vault,
    actor: Actor,
    artifact: Artifact,
    digest: str,
    *,
    override: str | None = None,
    canary: Canary | None = None,
) -> None:
    """The version with this digest, waiting or past: for everybody, or as a canary."""
    overview.require(tx.connection, artifact)
    version = lifecycle.find(tx.connection, artifact, digest)
    from_file = artifact.kind in (Kind.AGENT, Kind.MODEL_ROUTE)
    if from_file and artifact.name not in declared.digests(tx.connection, tx.tenant, artifact.kind):
        raise Conflict(f"the config file no longer declares {quoted(artifact.name)}")
    if artifact.kind is Kind.MODEL_ROUTE and version.state is not State.APPROVED:
        route_versions.check_servable(tx.connection, vault, artifact, version)
    if artifact.kind is Kind.MCP_SERVER and version.state is State.SHOWN:
        terms = review.Terms(artifact.dossier(tx.connection, version), override, canary)
        review.approve(tx, vault, actor, artifact.name, version.content, terms=terms)
        return
    if artifact.kind is Kind.MCP_SERVER:
        review.check_fit(records.get(tx.connection, vault, tx.tenant, artifact.name), version.content, canary)
    lifecycle.approve(tx, actor, artifact, digest, override=override, canary=canary)
    _compare_with_upstream(tx, vault, artifact)


def promote(tx: Transaction, vault: Vault, actor: Actor, artifact: Artifact) -> None:
    overview.require(tx.connection, artifact)
    lifecycle.promote(tx, actor, artifact)
    _compare_with_upstream(tx, vault, artifact)


def rollback(tx: Transaction, vault: Vault, actor: Actor, artifact: Artifact) -> None:
    overview.require(tx.connection, artifact)
    trial = artifact.latest(tx.connection, State.CANARY)
    ended = artifact.approved(tx.connection)
    restored = lifecycle.rollback(tx, actor, artifact)
    if restored and not trial and artifact.kind is Kind.MODEL_ROUTE:
        route_versions.check_servable(tx.connection, vault, artifact, restored)
    if restored and not trial and artifact.kind is Kind.MCP_SERVER:
        record = records.get(tx.connection, vault, tx.tenant, artifact.name)
        review.check_fit(record, restored.content)
        if record.server.spec.command and ended and ended.permissions and not restored.permissions:
            raise Conflict(
                f"version {restored.number} has no permissions, so going back would take "
                f"{quoted(artifact.name)} out of the sandbox",
                code="leaves_sandbox",
                hint=f"if you mean that: tallygate registry approve {artifact} --version {restored.number}",
            )
    _compare_with_upstream(tx, vault, artifact)


def withdraw(tx: Transaction, vault: Vault, actor: Actor, artifact: Artifact) -> None:
    overview.require(tx.connection, artifact)
    if artifact.kind is Kind.MCP_SERVER:
        review.withdraw(tx, vault, actor, artifact.name)
    else:
        lifecycle.withdraw(tx, actor, artifact)


def _compare_with_upstream(tx: Transaction, vault: Vault, artifact: Artifact) -> None:
    """Other pins are in force, and the server has not moved with them."""
    if artifact.kind is Kind.MCP_SERVER:
        record = records.get(tx.connection, vault, tx.tenant, artifact.name)
        if record.seen is not None:
            records.change(tx, artifact.name, noted=drift.note(tx, record, record.seen))
