"""The refusal for a route that does not speak the API in which it was named."""

from collections.abc import Callable

from tallygate.core.errors import Refusal, quoted
from tallygate.models.dialects import CHAT, MESSAGES, Dialect
from tallygate.models.routes import Route

MAX_SUGGESTED = 10


class WrongApi(Refusal):
    code = "wrong_api"

    def __init__(self, route: Route, dialect: Dialect | None, visible: Callable[[], list[Route]]) -> None:
        """`visible` gives the routes that the caller may use."""
        paths = " or ".join(f"/v1{path}" for path in _paths(route))
        super().__init__(f"the model {quoted(route.name)} speaks another API", hint=f"use {paths}")
        self.route = route
        self._path = dialect.path if dialect else None
        self._visible = visible

    def translates(self, named: str) -> bool:
        """False also where it is the policy that led from the route `named` to this one."""
        return named == self.route.name and self._path in _paths(self.route)

    def __str__(self) -> str:
        """The routes are listed only now, since each translated call raises one of these unseen."""
        names = [quoted(route.name) for route in self._visible() if self._path in _paths(route)]
        if not names:
            return super().__str__()
        more = f" and {len(names) - MAX_SUGGESTED} more" if len(names) > MAX_SUGGESTED else ""
        fitting = f"a model that fits /v1{self._path}: {', '.join(names[:MAX_SUGGESTED])}{more}"
        return f"{self.message} ({self.hint}, or {fitting})"


def _paths(route: Route) -> tuple[str, ...]:
    own = route.endpoint.paths
    return (*own, CHAT.path) if MESSAGES.path in own else own
