"""Routes as plain functions, which `mounting` serves and the command line calls with no server.

Nothing here or in a module of endpoints imports FastAPI, which would slow every command's start.
"""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection

from tallygate.core.callers import COMMAND_LINE, Actor, Caller, Scope
from tallygate.store import Transaction, workers_caught_up

if TYPE_CHECKING:
    from tallygate.api.site import Site

P = ParamSpec("P")
T = TypeVar("T")


class Holder(Enum):
    """Whose keys a route takes."""

    TENANT = "a tenant's"
    OPERATOR = "the operator's"
    EITHER = "any"


class Needs(NamedTuple):
    """What the API asks of a credential. Whoever can open the database is asked nothing."""

    scope: Scope
    holder: Holder = Holder.TENANT
    #: A user who signed in through a client for staff is let in too.
    or_person: bool = False
    #: With `or_person`: a scope that does in place of `scope`.
    or_scope: Scope | None = None
    #: It ends a flood, so it has a line of its own and does not wait behind one.
    stops: bool = False


ADMIN = Needs(Scope.ADMIN)
OPERATOR = Needs(Scope.ADMIN, Holder.OPERATOR)
ADMIN_OR_OPERATOR = Needs(Scope.ADMIN, Holder.EITHER)


class Sent(Protocol):
    """A parameter that is the request's body, as a file. The other parameters are then in the URL."""

    async def body(self) -> bytes: ...


class Zip(NamedTuple):
    """A result that is a file. Its reader closes it."""

    file: IO[bytes]


@dataclass(frozen=True)
class Call:
    """An endpoint's first parameter."""

    site: "Site"
    caller: Caller

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    @property
    def is_local(self) -> bool:
        return self.actor == COMMAND_LINE

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await self.site.database.read(query)

    async def scan(self, query: Callable[[Connection], T]) -> T:
        """A read that may cover the tenant's whole history."""
        return await self.site.scans.run(self.tenant, query)

    async def write(self, change: Callable[[Transaction], T], tenant: str | None = None) -> T:
        return await self.site.database.write(tenant or self.tenant, change)

    async def commit(self, change: Callable[[Transaction], T], tenant: str | None = None) -> T:
        """A write that every worker has had time to see by the time it returns."""
        result = await self.write(change, tenant)
        await workers_caught_up()
        return result


@dataclass(frozen=True)
class Endpoint(Generic[P, T]):
    method: str
    path: str
    needs: Needs
    status: int
    run: Callable[Concatenate[Call, P], Awaitable[T]]

    @cached_property
    def signature(self) -> inspect.Signature:
        """Without the `Call`."""
        whole = inspect.signature(self.run)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    def path_with(self, segment: Callable[[str], str]) -> str:
        """`segment` gives the text for a parameter, by its name."""
        return re.sub(r"{(\w+)(?::path)?}", lambda found: segment(found[1]), self.path)

    @property
    def upload(self) -> str | None:
        return next((name for name, one in self.signature.parameters.items() if one.annotation is Sent), None)


@dataclass(frozen=True)
class Routes:
    prefix: str
    tag: str
    #: Of each endpoint that names no other.
    needs: Needs
    endpoints: list[Endpoint[..., Any]] = field(default_factory=list)

    def __call__(
        self, method: str, path: str = "", needs: Needs | None = None, *, status: int = 200
    ) -> Callable[[Callable[Concatenate[Call, P], Awaitable[T]]], Endpoint[P, T]]:
        def add(run: Callable[Concatenate[Call, P], Awaitable[T]]) -> Endpoint[P, T]:
            endpoint = Endpoint(method, self.prefix + path, needs or self.needs, status, run)
            self.endpoints.append(endpoint)
            return endpoint

        return add
