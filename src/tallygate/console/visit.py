"""One request from a browser, and the ways to answer it."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from functools import partial
from typing import TypeVar
from urllib.parse import quote, urlencode

from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse

from tallygate.api.changes import commit
from tallygate.console import PATH, language
from tallygate.console.area import Area
from tallygate.console.forms import Fields
from tallygate.console.rendering import templates
from tallygate.console.services import Services
from tallygate.core.callers import Caller, Scope
from tallygate.core.errors import Refusal
from tallygate.observing import Status
from tallygate.store import Transaction

T = TypeVar("T")

#: Rows of a list on one page.
PAGE_SIZE = 50
#: What a browser may choose by a query parameter. A cookie of that name keeps it.
PREFERENCES = {"lang": tuple(language.LANGUAGES), "theme": ("auto", "light", "dark")}
_PASSING = {"tenant", "done", *PREFERENCES}


class Stranger:
    """A visit that needs no session."""

    def __init__(self, services: Services, request: Request) -> None:
        self.services = services
        self.request = request
        self.public_url = ""
        self.query = Fields(request.scope["query_string"])
        self.form = Fields()
        #: Why the form was not accepted.
        self.refusal: Refusal | None = None
        self.area: Area | None = None

    @property
    def language(self) -> str:
        return self._preference("lang") or language.preferred(self.request.headers.get("accept-language", ""))

    @property
    def theme(self) -> str:
        return self._preference("theme") or "auto"

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await self.services.database.read(query)

    async def page(self, template: str, /, **values: object) -> Response:
        """A page with `ui.live` gives a `version`, and is not sent again while that stays the same."""
        if "version" in values and values["version"] == self.request.headers.get("x-version", ""):
            return Response(status_code=204)
        words = {
            "t": partial(language.translate, self.language),
            "word": partial(language.word, self.language, self.area.name if self.area else "common"),
        }
        context = {"visit": self, "page_size": PAGE_SIZE, **words, **values}
        text = await run_in_threadpool(lambda: templates.get_template(f"{template}.html").render(context))
        return HTMLResponse(text.encode(errors="replace"), self.refusal.status if self.refusal else 200)

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(self._cookie_name(name), "")

    def set_cookie(
        self, response: Response, name: str, value: str, seconds: int | None = None, path: str = PATH
    ) -> None:
        """Lax, so that a link in a chat finds its reader signed in. No GET changes anything."""
        secure = (
            self.public_url.startswith("https:") or self.request.headers.get("x-forwarded-proto") == "https"
        )
        response.set_cookie(
            self._cookie_name(name), value, seconds, path=path, secure=secure, httponly=True, samesite="lax"
        )

    def _cookie_name(self, name: str) -> str:
        """Gateways on two ports of one host share a browser's cookies."""
        return f"tallygate_{name}_{self.services.notary.public_key[:8]}"

    def _preference(self, name: str) -> str | None:
        return next((v for v in (self.query.get(name), self.cookie(name)) if v in PREFERENCES[name]), None)


class Visit(Stranger):
    """Of a person who is signed in. `gatekeeping` fills it in."""

    #: Who they are in the tenant that they are looking at.
    caller: Caller
    roles: Collection[str]
    csrf: str
    session_id: str
    #: The tenants that they can switch between. Only the operator has any.
    tenants: list[str]
    navigation: list[Area]
    observing: Status

    @property
    def tenant(self) -> str:
        return self.caller.tenant

    @property
    def is_operator(self) -> bool:
        return bool(self.tenants)

    @property
    def notice(self) -> str | None:
        """The key of the message that `done` left."""
        key = self.query.text("done")
        return key if ".done." in key and key in language.MESSAGES else None

    @property
    def cursor(self) -> str | None:
        """Where a list's page begins, as `ui.paging` was given it."""
        return self.query.text("cursor") or None

    def window(self, items: Sequence[T], size: int = PAGE_SIZE) -> tuple[Sequence[T], int | None]:
        """This page's part of a list that is all in memory, and the next page's cursor."""
        start = self.query.number("cursor") or 0
        return items[start : start + size], start + size if len(items) > start + size else None

    def may(self, scopes: Collection[Scope | str] | None) -> bool:
        return scopes is None or not self.caller.scopes.isdisjoint(scopes)

    def url(self, *segments: object, **query: object) -> str:
        """`url("runs", run.id, cursor=...)`. Each segment is quoted, and an empty parameter is left out."""
        path = "/".join([PATH, *(quote(str(segment), safe="") for segment in segments)])
        return self._with_query(path, query)

    def here(self, **changes: object) -> str:
        """This page, with other parameters. After a form it is the area's first page."""
        if self.request.method == "POST":
            return self._with_query(self.area.path if self.area else PATH, changes)
        kept = {name: value for name, value in self.query.items() if name not in _PASSING}
        return self._with_query(quote(self.request.scope["path"]), kept | changes)

    async def write(self, change: Callable[[Transaction], T], tenant: str | None = None) -> T:
        """Returns once every worker has seen the change. Only the operator's pages name a `tenant`."""
        return await commit(self.services.database, tenant or self.tenant, change)

    async def scan(self, query: Callable[[Connection], T]) -> T:
        """For a read that may cover the tenant's whole history."""
        return await self.services.scans.run(self.tenant, query)

    def download(self, name: str, media_type: str, content: AsyncIterator[bytes]) -> Response:
        disposition = f'attachment; filename="{quote(f"{self.tenant}-{name}")}"'
        return StreamingResponse(content, media_type=media_type, headers={"content-disposition": disposition})

    def done(self, message: str, *segments: object, **query: object) -> Response:
        """Goes to `url(*segments, **query)`, which says `message`, a key such as `keys.done.revoked`."""
        return RedirectResponse(self.url(*segments, **query, done=message), 303)

    def _with_query(self, path: str, query: dict[str, object]) -> str:
        wanted = {"tenant": self.tenant if self.is_operator else None} | query
        text = urlencode({name: value for name, value in wanted.items() if value not in (None, "")})
        return f"{path}?{text}" if text else path
