"""One record and one lifecycle for servers, agents, skills, remote agents, model routes.

An *artifact* has numbered *versions*, each *pinned* by the digest of its content, manifest included. A
*candidate* passes *stages*, which fill its *dossier*, and waits in *quarantine* for a person. A *canary* is
an approved version that only some callers get. *Drift* is a difference between a pin and the real thing.

    artifact = Artifact(tenant, Kind.SKILL, name)
    candidate = Candidate(artifact, with_manifest(content, manifest)).adding(findings, sbom=sbom)
    candidate = await examine(candidate, stages)       # `app.registry.stages`, which all kinds share
    version = lifecycle.submit(tx, actor, candidate)
    lifecycle.approve(tx, actor, artifact, version.digest, override=None, canary=None)

    releases = Releases(changes, Kind.SKILL)
    version = await releases.get(caller, name)         # or `every`; None unless it may be used now
    await releases.count_use(caller, name, version, failed=False)      # a failing canary is rolled back

    record_drift(tx, artifact, "its card changed", occasion=new_digest, hold=True)
    lifecycle.withdraw(tx, actor, artifact)            # also `promote` and `rollback`

Each step is audited, as `skill.approve` for one. `artifact.latest(connection, *states)`, `artifact.dossier`
and `artifacts.every` read the record; `overview` makes what a person is shown of it, and `decisions`
takes their answer, for any kind.

Agents and model routes are `declared` by the config file. Their stages, *checks*, run as it is applied.

A server's *items* are its tools, prompts and instructions. An *offer* is what agents may see: the items that
are pinned and have not drifted. A server's *origin* is its URL or command without the secrets; pins hold for
one origin only.
"""

from tallygate.registry import lifecycle
from tallygate.registry.artifacts import Artifact
from tallygate.registry.candidates import Candidate, Stage, examine
from tallygate.registry.catalog import Catalog, Offer, Pinned
from tallygate.registry.monitoring import record_drift
from tallygate.registry.records import TOPIC, Server
from tallygate.registry.releases import Releases
from tallygate.registry.versions import Dossier, Kind, State, Version, digest_of, with_manifest

__all__ = [
    "TOPIC",
    "Artifact",
    "Candidate",
    "Catalog",
    "Dossier",
    "Kind",
    "Offer",
    "Pinned",
    "Releases",
    "Server",
    "Stage",
    "State",
    "Version",
    "digest_of",
    "examine",
    "lifecycle",
    "record_drift",
    "with_manifest",
]
