"""An entry of the navigation, and the pages under it."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from starlette.responses import Response

from tallygate.console import PATH
from tallygate.core.callers import Scope

Handler = Callable[..., Awaitable[Response]]
H = TypeVar("H", bound=Handler)
Group = Literal["operate", "govern", "assure", "manage"]


class Page(NamedTuple):
    method: str
    path: str
    handler: Handler
    #: A person needs one of them. None lets in whoever is signed in, and leaves the rest to the service.
    scopes: Collection[Scope] | None
    #: For a form, the page that shows a refusal above what was typed. It gets the same path parameters.
    again: Handler | None = None


@dataclass
class Area:
    name: str
    #: The default for its pages, and who sees it in the navigation.
    scopes: Collection[Scope] | None
    group: Group
    #: Its place within the group.
    order: int
    #: An SVG path to stroke, in a box of 16 by 16.
    icon: str
    #: It has something to show of the gateway's own tenant, `SYSTEM`.
    system: bool = False
    operator_only: bool = False
    pages: list[Page] = field(default_factory=list)

    @property
    def path(self) -> str:
        return f"{PATH}/{self.name}"

    def get(self, path: str, *scopes: Scope) -> Callable[[H], H]:
        return self._adding("GET", path, scopes, None)

    def post(self, path: str, *scopes: Scope, again: Handler | None = None) -> Callable[[H], H]:
        return self._adding("POST", path, scopes, again)

    def _adding(
        self, method: str, path: str, scopes: Collection[Scope], again: Handler | None
    ) -> Callable[[H], H]:
        def add(handler: H) -> H:
            self.pages.append(Page(method, self.path + path, handler, scopes or self.scopes, again))
            return handler

        return add
