"""The stages of a model route. `supply` is imported late, since a start seldom finds a route changed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from tallygate.config import Deployment
from tallygate.config.models import Route
from tallygate.core.errors import quoted
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.registry import updates
from tallygate.registry.candidates import Candidate, Check
from tallygate.registry.route_versions import places_in, route_in
from tallygate.registry.updates import widened
from tallygate.registry.versions import Version, digest_of

if TYPE_CHECKING:
    from tallygate.supply.destinations import ModelNames


@dataclass(frozen=True)
class RouteChecks:
    deployment: Deployment

    def in_order(self) -> list[Check]:
        return [
            Check("manifest", self._manifest),
            Check("static_scan", self._static_scan),
            Check(updates.STAGE, _update),
        ]

    def _manifest(self, candidate: Candidate, _approved: Version | None) -> Iterator[Finding]:
        if "manifest" not in candidate.content:
            return
        from tallygate.supply.provenance import check_claims
        from tallygate.supply.signatures import check_signature

        digest = digest_of({key: value for key, value in candidate.content.items() if key != "manifest"})
        yield from check_signature(digest, candidate.manifest, self.deployment.supply_chain)[1]
        yield from check_claims(digest, candidate.manifest, {})

    def _static_scan(self, candidate: Candidate, approved: Version | None) -> Iterator[Finding]:
        from tallygate.supply.destinations import ModelNames, check_host

        before = list(places_in(approved.content)) if approved else []
        urls = [one.base_url for one in self.deployment.providers.values()]
        urls += [place.get("base_url") for _, place in before]
        hosts = {urlsplit(url).hostname or "" for url in urls if url}
        earlier = ModelNames(one.model for one, _ in before if one.model)
        yield from self._models.check(candidate.artifact.name, "name")
        for one, place in places_in(candidate.content):
            for models in (self._models, earlier) if one.model else ():
                yield from models.check(one.model or "", "model")
            url = urlsplit(place.get("base_url", ""))
            if url.hostname:
                yield from check_host(url.hostname, hosts, "base_url")
                if url.scheme == "http" and not _is_loopback(url.hostname):
                    message = f"prompts and the key go to {quoted(url.netloc)} unencrypted"
                    yield Finding("plain_http", Severity.REVIEW, "base_url", message)

    @cached_property
    def _models(self) -> "ModelNames":
        from tallygate.supply.destinations import ModelNames

        routes = self.deployment.models
        upstream = (one.model for route in routes.values() for _, one in route.spread() if one.model)
        return ModelNames([*routes, *upstream])


def _update(candidate: Candidate, approved: Version | None) -> Iterator[Finding]:
    if approved is None:
        return
    yield from updates.of_manifest(candidate, approved)
    old, new = list(places_in(approved.content)), list(places_in(candidate.content))
    for one, place in new:
        host = _destination(place)
        there = [earlier for earlier, at in old if _destination(at) == host]
        if not there:
            yield widened("host", f"send data to {quoted(host)}")
        if one.clearance.rank > max(earlier.clearance.rank for earlier in there or [e for e, _ in old]):
            yield widened("clearance", f"send {one.clearance} data to {quoted(host)}")
        if all(earlier.answers_as for earlier, _ in old):
            known = {model for earlier, _ in old for model in earlier.answers_as}
            for model in sorted({*(one.answers_as or ["*"])} - known) if "*" not in known else ():
                yield widened("answers_as", f"accept answers from {quoted(model)}")
    yield from _wider_settings(route_in(approved.content), route_in(candidate.content))
    before, after = _summary(old), _summary(new)
    for what in (what for what in after if after[what] != before[what]):
        message = f"its {what} was {quoted(before[what], 200)}, and is {quoted(after[what], 200)}"
        yield Finding("route_changed", Severity.NOTE, what, message)


def _wider_settings(old: Route, new: Route) -> Iterator[Finding]:
    for feature in (one for one in new.allow if one not in old.allow):
        yield widened("allow", f"pass on {quoted(feature)}, unmetered and unguarded")
    for name in (one for one in new.fallbacks if one not in old.fallbacks):
        yield widened("fallbacks", f"fall back to {quoted(name)}")
    if old.closes_writes and not new.closes_writes:
        yield widened("closes_writes", "let a run write after it has fallen back to this model")


def _summary(places: list[tuple[Route, Json]]) -> dict[str, str]:
    rows = [
        {
            "provider": one.provider,
            "base_url": place.get("base_url", "the vendor's"),
            "model": one.model or "the name sent",
            "clearance": one.clearance.value,
            "price": " ".join(f"{k}={v}" for k, v in one.price if v is not None) if one.price else "bundled",
        }
        for one, place in places
    ]
    return {what: ", ".join(sorted({row[what] for row in rows})) for what in rows[0]}


def _destination(place: Json) -> str:
    return " ".join(filter(None, (place["host"] or place["api"], place.get("project"), place.get("region"))))


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
