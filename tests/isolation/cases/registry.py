from tallygate.core.callers import COMMAND_LINE
from tallygate.registry import Artifact, Candidate, Kind, lifecycle
from tests.isolation.gate import ID, Case
from tests.isolation.world import unique

ROUTE = "/registry/{kind}/{name:path}"


def an_artifact(owner):
    """With a version that was superseded, one that is approved, and one that waits."""
    artifact = Artifact(owner.name, Kind.REMOTE_AGENT, unique("remote"))
    with owner.gateway.installation.database.transaction(owner.name) as tx:
        for number in (1, 2, 3):
            candidate = Candidate(artifact, {"number": number}).adding(sbom={"bomFormat": "CycloneDX"})
            owner.notes = {"digest": lifecycle.submit(tx, COMMAND_LINE, candidate).digest}
            if number < 3:
                lifecycle.approve(tx, COMMAND_LINE, artifact, owner.notes["digest"])
    return artifact.name


def a_canary(owner):
    name = an_artifact(owner)
    owner.ok("POST", f"/registry/remote_agent/{name}/canary", owner.notes | {"percent": 5})
    return name


def case(method, end, make=an_artifact, **more):
    return Case(f"{method} {ROUTE}{end}", "admin", make, path=f"/registry/remote_agent/{ID}{end}", **more)


CASES = [
    Case("GET /registry", "admin", an_artifact, plain=("kind",)),
    case("GET", "", plain=("version", "digest")),
    case("GET", "/history"),
    case("GET", "/diff", plain=("version", "against")),
    case("GET", "/sbom", plain=("version",)),
    case("POST", "/approve", request=lambda owner: {"json": owner.notes}),
    case("POST", "/canary", request=lambda owner: {"json": owner.notes | {"percent": 5}}),
    case("POST", "/promote", a_canary),
    case("POST", "/rollback"),
    case("POST", "/withdraw"),
]
