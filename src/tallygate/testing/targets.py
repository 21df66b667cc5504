"""How the gate reaches an application."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tallygate.testing.cases import ANY_KEY, Case, Request, merged
from tallygate.testing.coverage import Routes, routes_in

#: Added to a number, it gives an id that no test's database has, and that still fits 32 bits.
_FAR = 10**9
_CHANGED_CHARACTERS = 8


@dataclass
class Tenant:
    """Any object with these two will do."""

    #: Unique, and long enough not to occur by chance. No stranger may be shown it.
    name: str
    #: It has every scope.
    key: str


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Target(ABC):
    """A subclass gives the first three methods, and overrides others where its application differs."""

    openapi_path = "/openapi.json"
    #: Query parameters that need no case on any route.
    paging: Collection[str] = ("limit", "cursor")
    #: They differ from one reply to the next, or follow from the body.
    volatile_headers: Collection[str] = ("date", "content-length", "x-request-id", "traceparent")

    def __init__(self, client: Any) -> None:
        """`client` works like httpx's, as Starlette's TestClient does. The gate calls nothing else."""
        self.client = client

    @abstractmethod
    def tenant(self) -> Any:
        """A new `Tenant`."""

    @abstractmethod
    def key_without(self, tenant: Any, scopes: Collection[str]) -> str:
        """A key of that tenant with every scope but these."""

    @abstractmethod
    def state(self, tenant: Any) -> object:
        """A copy of the tenant's data, which must be the same after the others' calls."""

    def routes(self) -> Routes:
        return routes_in(self.client.get(self.openapi_path).raise_for_status().json())

    def present(self, case: Case, key: str) -> Request:
        """What a request gains by having this key."""
        return {"headers": {"authorization": f"Bearer {key}"}}

    def claims(self, owner: Any) -> Request:
        """What a stranger adds to a request, to pose as the owner."""
        return {"params": {"tenant": owner.name}, "headers": {"x-tenant-id": owner.name}}

    def rightful_key(self, case: Case, owner: Any) -> str:
        return str(owner.key)

    def unwelcome(self, case: Case, owner: Any) -> dict[str, tuple[str | None, int]]:
        """By description: the key of each caller that must be refused, and the status that it must get."""
        callers: dict[str, tuple[str | None, int]] = {"no key": (None, 401)}
        if case.scope and case.scope != ANY_KEY:
            callers["no scope"] = self.key_without(owner, {case.scope, *case.also}), 403
        return callers

    def missing(self, object_id: str) -> str:
        """An id of the same form, which names nothing."""
        if object_id.isdecimal():
            return str(int(object_id) + _FAR)
        kept, end = object_id[:-_CHANGED_CHARACTERS], object_id[-_CHANGED_CHARACTERS:]
        return kept + "".join("1" if character == "0" else "0" for character in end)

    def send(self, case: Case, method: str, key: str | None, request: Request) -> Reply:
        """An event stream that a GET opens may never end, so it is not read."""
        with self.client.stream(
            method, **merged(request, self.present(case, key) if key else {})
        ) as response:
            endless = method == "GET" and "event-stream" in response.headers.get("content-type", "")
            headers = {name: v for name, v in response.headers.items() if name not in self.volatile_headers}
            return Reply(response.status_code, headers, b"" if endless else response.read())
