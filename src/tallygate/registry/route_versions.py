"""What the registry pins of a model route, and how a version that the file has left behind is served.

A version names its providers, and holds none of their secrets. Those are in the vault, by the *place* that
they are for, so a new key reaches every version that calls that place, and no key goes to any other.
"""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from pydantic import TypeAdapter
from sqlalchemy import Connection

from tallygate.config import Deployment
from tallygate.config.models import Route
from tallygate.config.providers import Provider
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import Conflict, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import artifacts
from tallygate.registry.artifacts import Artifact
from tallygate.registry.versions import LIVE, Kind, Version, digest_of
from tallygate.store import Secrets, Transaction, Vault

#: A provider that has left the file is kept for this many of a route's versions, and for those in force.
KEPT_VERSIONS = 10

_KEPT = "route_providers"
_PROVIDERS = TypeAdapter(dict[str, Provider])
_PLAIN = ("region", "api_version", "output_limit_field")
_OF_A_PLACE = ("api", "host", "base_url", "project", *_PLAIN)
#: Any other part of a URL's path, and all of its query, may be a secret.
_PLAIN_PATH = re.compile(r"(/(api|openai|anthropic|compatible-mode|inference|v\d(alpha|beta)?\d?))*/?")


def content_of(deployment: Deployment, name: str, secrets: Secrets) -> Json:
    route = deployment.models[name]
    content = route.model_dump(mode="json", exclude_defaults=True)
    for entry, (_, one) in zip(content.get("deployments", [content]), route.spread(), strict=True):
        entry |= _place(deployment.providers[one.provider], secrets)
    return content


def route_in(content: Json) -> Route:
    bare = _without_place(content)
    return Route.model_validate(bare | {"deployments": [*map(_without_place, bare.get("deployments", ()))]})


def places_in(content: Json) -> Iterator[tuple[Route, Json]]:
    """For each deployment: its settings, and where its provider is."""
    entries = content.get("deployments", [content])
    for entry, (_, one) in zip(entries, route_in(content).spread(), strict=True):
        yield one, {member: entry[member] for member in _OF_A_PLACE if member in entry}


def in_force(connection: Connection) -> Iterator[tuple[str, Route]]:
    for state in LIVE:
        for name, version in artifacts.every(connection, SYSTEM, Kind.MODEL_ROUTE, state).items():
            yield name, route_in(version.content)


def kept_providers(connection: Connection, vault: Vault) -> dict[str, Provider]:
    return _PROVIDERS.validate_json(vault.get(connection, SYSTEM, _KEPT) or "{}")


def keep_providers(tx: Transaction, vault: Vault, secrets: Secrets, deployment: Deployment) -> None:
    before = kept_providers(tx.connection, vault)
    kept = {_key(name, _place(one, secrets)): one for name, one in deployment.providers.items()}
    if retired := before.keys() - kept.keys():
        kept |= {key: before[key] for key in retired.intersection(_needed(tx.connection, deployment))}
    if kept != before:
        vault.put(tx, _KEPT, _PROVIDERS.dump_json(kept, exclude_defaults=True))


def providers_of(content: Json, kept: dict[str, Provider]) -> dict[str, Provider] | None:
    """By name. None unless all of them are kept."""
    keys = _keys(content)
    return {name: kept[key] for name, key in keys.items()} if kept.keys() >= {*keys.values()} else None


def check_servable(connection: Connection, vault: Vault, artifact: Artifact, version: Version) -> None:
    if providers_of(version.content, kept_providers(connection, vault)) is None:
        raise Conflict(
            f"the provider of version {version.number} of {quoted(artifact.name)} is no longer kept",
            code="provider_gone",
            hint="put it back in the config file",
        )


def _needed(connection: Connection, deployment: Deployment) -> Iterator[str]:
    for name in deployment.models:
        artifact = Artifact(SYSTEM, Kind.MODEL_ROUTE, name)
        recent = artifact.history(connection, KEPT_VERSIONS, None)
        for version in (*recent, *artifact.history(connection, len(LIVE), None, *LIVE)):
            yield from _keys(version.content).values()


def _keys(content: Json) -> dict[str, str]:
    return {one.provider: _key(one.provider, place) for one, place in places_in(content)}


def _key(provider: str, place: Json) -> str:
    return digest_of([provider, place])


def _place(provider: Provider, secrets: Secrets) -> Json:
    place: Json = {"api": provider.api, "host": None}
    if provider.base_url:
        url = urlsplit(provider.base_url)
        rest = provider.base_url.partition(f"//{url.netloc}")[2]
        if not _PLAIN_PATH.fullmatch(rest):
            rest = f"/[{secrets.fingerprint(SYSTEM, rest.encode())}]"
        place |= {"host": url.netloc, "base_url": f"{url.scheme}://{url.netloc}{rest}"}
    if provider.google:
        place["project"] = provider.google.project
    return place | provider.model_dump(include=set(_PLAIN), exclude_defaults=True)


def _without_place(entry: Json) -> Json:
    return {member: value for member, value in entry.items() if member not in _OF_A_PLACE}
