"""Which cases an artifact must pass. They are played in another process, which gets an `Order`."""

from msgspec import Struct, structs
from sqlalchemy import Connection

from tallygate.core import wildcards
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import Dossier, Kind

STAGE = "cases"
#: The rule of the note that shows the cases to have been played.
PLAYED = "cases_played"
#: The rules of the generated cases' findings, which are placed at their tools.
_OF_TOOLS = ("exposed_effect", "exposed_leak", "exposure_untested", "doubtful_contract")


class Order(Struct, frozen=True):
    tenant: str
    kind: Kind
    name: str
    #: The operator's files and folders of cases.
    paths: list[str]
    #: Cases are generated too.
    exposure: bool
    #: The tenant, with the candidate in place of its approved version.
    setup: Json = {}
    #: A skill's.
    files: dict[str, str] = {}


def order_for(connection: Connection, artifact: Artifact) -> Order | None:
    """None if no cases are named for it."""
    if (tenant := tenants.find(connection, artifact.tenant)) is None:
        return None
    settings = tenant.settings.registry
    paths = [
        path
        for pattern, named in settings.cases.items()
        if wildcards.match(pattern, f"{artifact.kind}/{artifact.name}") is not None
        for path in named
    ]
    exposure = artifact.kind is Kind.MCP_SERVER and bool(
        wildcards.best_match(settings.exposure, artifact.name)
    )
    return (
        Order(artifact.tenant, artifact.kind, artifact.name, paths, exposure) if paths or exposure else None
    )


def owed(connection: Connection, artifact: Artifact, dossier: Dossier) -> list[Finding]:
    """A version that came before its cases were named, or that passed no stages, has yet to face them."""
    if any(one.rule == PLAYED for one in dossier.findings) or order_for(connection, artifact) is None:
        return []
    return [Finding("cases_not_played", Severity.BLOCK, STAGE, f"run: tallygate registry test {artifact}")]


def without_results(dossier: Dossier) -> Dossier:
    kept = tuple(
        one for one in dossier.findings if one.place.partition("/")[0] != STAGE and one.rule not in _OF_TOOLS
    )
    return structs.replace(dossier, findings=kept, stages=tuple(s for s in dossier.stages if s != STAGE))
