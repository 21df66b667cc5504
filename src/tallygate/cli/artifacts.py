"""One artifact of the registry, in the local database or behind the API."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from tallygate.app.apply import catch_up, catch_up_on_routes
from tallygate.app.installation import Installation
from tallygate.cli.mode import remote, route
from tallygate.cli.store import changing
from tallygate.config.registry import Canary
from tallygate.core.callers import COMMAND_LINE, SYSTEM
from tallygate.core.errors import NotFound, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.registry import Artifact, Kind, decisions, lifecycle, overview
from tallygate.registry.decisions import Decision
from tallygate.registry.overview import Difference, Entry, Report, Standing

if TYPE_CHECKING:
    from tallygate.cli.api import Api

Step = Literal["promote", "rollback", "withdraw"]


class Stored:
    def __init__(self, artifact: Artifact) -> None:
        self.artifact, self.installation = artifact, caught_up(artifact.tenant)
        self._connect = self.installation.database.connect

    def report(self, number: int | None) -> Report:
        with self._connect() as connection:
            return overview.report(connection, self.artifact, number)

    def difference(self, number: int | None, against: int | None) -> Difference:
        with self._connect() as connection:
            return overview.difference(connection, self.artifact, number, against)

    def history(self, limit: int) -> list[Entry]:
        with self._connect() as connection:
            return overview.history(connection, self.artifact, limit)

    def sbom(self, number: int | None) -> Json:
        with self._connect() as connection:
            return overview.sbom(connection, self.artifact, number)

    def number_of(self, digest: str) -> int:
        with self._connect() as connection:
            overview.require(connection, self.artifact)
            return lifecycle.find(connection, self.artifact, digest).number

    def approve(self, digest: str, override: str | None, plan: Canary | None) -> Standing:
        return self._carry_out(partial(decisions.approve, digest=digest, override=override, canary=plan))

    def decide(self, step: Step) -> Standing:
        return self._carry_out(getattr(decisions, step))

    def _carry_out(self, decision: Decision) -> Standing:
        with changing(self.installation, self.artifact.tenant) as tx:
            decision(tx, self.installation.vault, COMMAND_LINE, self.artifact)
            return overview.standing(tx.connection, self.artifact)


class Served:
    def __init__(self, api: "Api", artifact: Artifact) -> None:
        self._api, self._route = api, route("registry", artifact.kind, artifact.name)

    def report(self, number: int | None) -> Report:
        return self._api.get(Report, self._route, version=number)

    def difference(self, number: int | None, against: int | None) -> Difference:
        return self._api.get(Difference, f"{self._route}/diff", version=number, against=against)

    def history(self, limit: int | None) -> list[Entry]:
        return self._api.items(Entry, f"{self._route}/history", limit)

    def sbom(self, number: int | None) -> Json:
        return self._api.get(Json, f"{self._route}/sbom", version=number)

    def number_of(self, digest: str) -> int:
        for entry in self.history(None):
            if entry.digest == digest:
                return entry.version
        raise NotFound(f"no version has the digest {quoted(digest)}")

    def approve(self, digest: str, override: str | None, plan: Canary | None) -> Standing:
        wanted = {"digest": digest, "override": override, **(plan.model_dump(mode="json") if plan else {})}
        return self._api.post(Standing, f"{self._route}/{'canary' if plan else 'approve'}", wanted)

    def decide(self, step: Step) -> Standing:
        return self._api.post(Standing, f"{self._route}/{step}")


def find(which: str) -> Stored | Served:
    artifact = named(which)
    return Served(api, artifact) if (api := remote(artifact.tenant)) else Stored(artifact)


def named(which: str) -> Artifact:
    parts = which.split("/", 2)
    if len(parts) < 3 or parts[1] not in list(Kind):
        hint = f"write TENANT/KIND/NAME, where KIND is one of {', '.join(Kind)}"
        raise Refusal(f"{quoted(which)} names no artifact", hint=hint)
    return Artifact(parts[0], Kind(parts[1]), parts[2])


def caught_up(tenant: str | None = None) -> Installation:
    """With all that the config file declares. It fails if `tenant` is not there."""
    installation = Installation()
    if tenant in (None, SYSTEM):
        catch_up_on_routes(installation)
    catch_up(installation, with_servers=True)
    if tenant and tenant != SYSTEM:
        with installation.database.connect() as connection:
            tenants.get(connection, tenant)
    return installation
