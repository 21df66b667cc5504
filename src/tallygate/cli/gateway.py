"""The gateway that a command acts on. Either kind runs the API's own endpoints, so a command has one body."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import ParamSpec, TypeVar

from sqlalchemy import Connection

from tallygate.api.endpoints import Call, Endpoint
from tallygate.api.pages import MAX_ITEMS, Page
from tallygate.app.installation import Installation
from tallygate.app.site import CommandSite
from tallygate.cli import mode
from tallygate.cli.store import open_for, open_tenant
from tallygate.core.callers import SYSTEM, operator
from tallygate.identity import tenants

P = ParamSpec("P")
T = TypeVar("T")

#: Gets the local installation ready, as by applying the config file. It is given the tenant's name.
Opener = Callable[[str], Installation]


@dataclass(frozen=True)
class Content:
    """A file to send."""

    data: bytes

    async def body(self) -> bytes:
        return self.data


class Gateway(ABC):
    #: None where only the key says whose it is.
    tenant: str | None

    @abstractmethod
    async def call(self, endpoint: Endpoint[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Inside `run`."""

    @abstractmethod
    def run(self, work: Awaitable[T]) -> T:
        """For several calls that share what is slow to open."""

    def ask(self, endpoint: Endpoint[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(self.call(endpoint, *args, **kwargs))

    def items(self, endpoint: Endpoint[..., Page[T]], most: int | None = None, /, **query: object) -> list[T]:
        """Every page of a list, or its first `most` items."""
        found: list[T] = []
        cursor = None
        while True:
            page = self.ask(endpoint, **query, limit=min(most or MAX_ITEMS, MAX_ITEMS), cursor=cursor)
            found += page.items
            if not (cursor := page.next) or (most and len(found) >= most):
                return found[:most]


class Local(Gateway):
    def __init__(self, installation: Installation, tenant: str) -> None:
        self.tenant, self._installation, self._caller = tenant, installation, operator(tenant)

    async def call(self, endpoint: Endpoint[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await endpoint.run(Call(self._site, self._caller), *args, **kwargs)

    def run(self, work: Awaitable[T]) -> T:
        async def finish() -> T:
            async with self._site.opened:
                return await work

        self._site = CommandSite(self._installation)
        return asyncio.run(finish())


def reach(tenant: str | None, opener: Opener = open_for) -> Gateway:
    """For that tenant. With none: for the only one, or for the key's."""
    if remote := _remote(tenant):
        return remote
    return Local(*open_tenant(None)) if tenant is None else Local(opener(tenant), tenant)


def reach_owner(find: Callable[[Connection], str]) -> Gateway:
    """For the tenant of an object that is named by its id alone. A key can reach only its own."""
    if remote := _remote(None):
        return remote
    installation = Installation()
    with installation.database.connect() as connection:
        return Local(installation, find(connection))


def reach_each(tenant: str | None, opener: Opener = open_for, *, and_system: bool = False) -> list[Gateway]:
    """With no tenant named: for every one, or for the key's."""
    if tenant is not None or mode.is_remote():
        return [reach(tenant, opener)]
    installation = opener(SYSTEM)
    with installation.database.connect() as connection:
        names = [one.name for one in tenants.every(connection)]
    return [Local(installation, name) for name in ([SYSTEM, *names] if and_system else names)]


def reach_widest(tenant: str | None, opener: Opener = open_for) -> Gateway:
    """With no tenant named: as the operator, or for the key's."""
    return _remote(tenant) or reach(SYSTEM if tenant is None else tenant, opener)


def newest(gateways: list[Gateway], endpoint: Endpoint[..., Page[T]], most: int, **query: object) -> list[T]:
    """Of several tenants' lists together. Ids sort by time."""
    found = [one for gateway in gateways for one in gateway.items(endpoint, most, **query)]
    return sorted(found, key=attrgetter("id"), reverse=True)[:most]


def _remote(tenant: str | None) -> Gateway | None:
    if api := mode.remote(tenant):
        from tallygate.cli.remote_gateway import Remote

        return Remote(api)
    return None
