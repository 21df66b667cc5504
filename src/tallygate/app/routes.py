"""Puts model routes through the registry, and builds the table of those that it has in force."""

from functools import partial

from sqlalchemy import Connection

from tallygate.app.installation import Installation
from tallygate.config import Deployment
from tallygate.config.providers import Provider
from tallygate.core.callers import CONFIG_FILE, SYSTEM
from tallygate.models.routes import Canary, Route, Routes, Served
from tallygate.registry import Artifact, Kind, State, Version, artifacts, declared, monitoring, releases
from tallygate.registry import route_versions as versions
from tallygate.registry.route_checks import RouteChecks
from tallygate.store import Transaction

_KIND = Kind.MODEL_ROUTE


def apply(installation: Installation, tx: Transaction, deployment: Deployment) -> None:
    """For the system tenant, whose artifacts the model routes are."""
    wanted = {name: versions.content_of(deployment, name, installation.secrets) for name in deployment.models}
    checks = RouteChecks(deployment).in_order()
    declared.declare(tx, CONFIG_FILE, _KIND, wanted, checks, quarantine=deployment.registry.review_routes)
    versions.keep_providers(tx, installation.vault, installation.secrets, deployment)


def report_drift(tx: Transaction, route: Route, what: str) -> None:
    """What a canary answers says nothing against the approved version."""
    artifact = Artifact(SYSTEM, _KIND, route.pattern)
    if not route.canary:
        monitoring.record_drift(tx, artifact, what, hold=route.held_on_drift)
    elif artifact.latest(tx.connection, State.CANARY, version=route.canary.number):
        monitoring.end_canary(tx, artifact, "drift")


def _withdrawn_by_hand(connection: Connection) -> set[str]:
    """These keep their names from a wildcard. One that only left the file comes back as a new route."""
    last = artifacts.every(connection, SYSTEM, _KIND, State.WITHDRAWN)
    return {name for name, one in last.items() if one.ended_by != artifacts.name_of(CONFIG_FILE)}


class Table:
    """A table learns its providers' health, so it is replaced only when what it serves has changed."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._last: tuple[object, Routes] | None = None

    def load(self, connection: Connection) -> Routes:
        # A promotion between these two reads leaves a version in both, and never in neither.
        canaries = artifacts.every(connection, SYSTEM, _KIND, State.CANARY)
        approved = artifacts.every(connection, SYSTEM, _KIND, State.APPROVED)
        withdrawn = _withdrawn_by_hand(connection)
        deployment = self._installation.deployment(connection)
        kept = versions.kept_providers(connection, self._installation.vault)
        if not kept:
            # No provider is on record, so the registry has decided nothing yet.
            return Routes(deployment)
        live = [(name, one.number, one.usable) for name, one in (*approved.items(), *canaries.items())]
        state, last = (deployment, kept, live, [*canaries], withdrawn), self._last
        if last and last[0] == state:
            return last[1]
        serve = partial(self._served, kept)
        in_force = dict.fromkeys(withdrawn) | {name: serve(name, one) for name, one in approved.items()}
        tried = {name: served for name, one in canaries.items() if (served := serve(name, one))}
        routes = Routes(deployment, in_force, tried)
        self._last = state, routes
        return routes

    def _served(self, kept: dict[str, Provider], name: str, version: Version) -> Served | None:
        """It comes from the version's own record, so nothing that waits in the file can be mixed in."""
        providers = versions.providers_of(version.content, kept) if version.usable else None
        if providers is None:
            return None
        canary = None
        if version.state is State.CANARY:
            artifact, database = Artifact(SYSTEM, _KIND, name), self._installation.database
            count = partial(releases.count_use, database, artifact, version)
            canary = Canary(version.number, partial(releases.gets, canary=version), count)
        return Served(versions.route_in(version.content), providers, canary)
