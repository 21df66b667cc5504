"""Artifacts that the operator's file approves by declaring them."""

from collections.abc import Mapping

from tallygate.core.callers import CONFIG_FILE
from tallygate.core.jsonio import Json
from tallygate.registry import artifacts, lifecycle
from tallygate.registry.artifacts import Artifact
from tallygate.registry.candidates import Candidate
from tallygate.registry.versions import LIVE, WAITING, Kind, State, digest_of
from tallygate.store import Transaction

_FILE = artifacts.name_of(CONFIG_FILE)


def declare(tx: Transaction, kind: Kind, wanted: Mapping[str, Json], *, quarantine: bool = False) -> None:
    """Gives each changed one a new version, and withdraws those that are left out."""
    for name in sorted(artifacts.names(tx.connection, tx.tenant, kind, *WAITING, *LIVE) - wanted.keys()):
        lifecycle.withdraw(tx, CONFIG_FILE, Artifact(tx.tenant, kind, name))
    for name, content in wanted.items():
        artifact, digest = Artifact(tx.tenant, kind, name), digest_of(content)
        waiting = artifact.latest(tx.connection, State.QUARANTINED)
        if waiting and quarantine and waiting.digest == digest:
            continue
        artifact.forget_waiting(tx)
        if _is_decided(tx, artifact, digest):
            continue
        if quarantine:
            lifecycle.submit(tx, CONFIG_FILE, Candidate(artifact, content))
        else:
            lifecycle.pin(tx, CONFIG_FILE, Candidate(artifact, content), "publish")


def _is_decided(tx: Transaction, artifact: Artifact, digest: str) -> bool:
    """A restart must not undo a rollback or a withdrawal, so those stand until the file says something else."""
    same = artifact.latest(tx.connection, digest=digest)
    if same is None or same.state is State.SUPERSEDED:
        return False
    since = artifact.latest(tx.connection, reviewer=_FILE)
    undone = same.ended_by != _FILE and not (since and since.number > same.number)
    return same.state in LIVE or undone
