"""The routes of the model door."""

from dataclasses import dataclass
from functools import partial

from starlette.routing import Route

from tallygate import observing
from tallygate.audit import Refusals
from tallygate.core import jsonio
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import JSON, Exchange
from tallygate.doors.llm.checkpoint import Checkpoint
from tallygate.doors.llm.endpoint import Endpoint, Handler
from tallygate.doors.llm.translator import Translator
from tallygate.doors.llm.withheld import Withheld
from tallygate.models import ModelCalls, routes
from tallygate.models.attempt import Answer
from tallygate.models.dialects import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Dialect
from tallygate.models.mismatch import WrongApi
from tallygate.models.request import Request
from tallygate.models.unbilled import Unbilled


@dataclass(frozen=True)
class ModelDoor:
    admission: Admission
    refusals: Refusals
    calls: ModelCalls
    unbilled: Unbilled
    checkpoint: Checkpoint
    withheld: Withheld
    translator: Translator

    def routes(self) -> list[Route]:
        def route(
            methods: str, path: str, dialect: Dialect | None, handler: Handler, base: str = "/v1"
        ) -> Route:
            endpoint = Endpoint(self.admission, self.refusals, dialect, handler)
            made = Route(base + path, endpoint)
            made.methods = set(methods.split())
            return made

        counting = {MESSAGES: "/messages/count_tokens", RESPONSES: "/responses/input_tokens"}
        stored = "/responses/{response_id}"
        return [
            *(
                route("POST", d.path, d, partial(self._call, d))
                for d in (CHAT, MESSAGES, RESPONSES, EMBEDDINGS)
            ),
            *(route("POST", path, d, partial(self._count, d, path)) for d, path in counting.items()),
            route("GET DELETE", stored, RESPONSES, partial(self._stored, "")),
            route("GET", f"{stored}/input_items", RESPONSES, partial(self._stored, "/input_items")),
            route("POST", f"{stored}/cancel", RESPONSES, partial(self._stored, "/cancel")),
            route("GET", "/models", None, self._list),
            route("GET", "/models/{model:path}", None, self._describe),
            # LiteLLM's clients are often given its address with no /v1.
            *(route("POST", d.path, d, partial(self._call, d), "") for d in (CHAT, RESPONSES, EMBEDDINGS)),
            route("GET", "/models", None, self._list, ""),
        ]

    async def _call(self, dialect: Dialect, exchange: Exchange, caller: Caller) -> Answer:
        request = Request(await exchange.body(), exchange.headers)
        exchange.marks = observing.headers(await self.calls.oversight.policies.of(caller.tenant))
        if dialect is RESPONSES:
            await self.withheld.answer_calls(caller, request)
        try:
            answer, watch = await self.calls.call(caller, dialect, request, exchange)
        except WrongApi as wrong:
            if not wrong.translates(request.model):
                raise
            answer, watch = await self.translator.call(caller, request, exchange, wrong.route)
        return await self.checkpoint.release(exchange, caller, watch, answer)

    async def _count(self, dialect: Dialect, path: str, exchange: Exchange, caller: Caller) -> Answer:
        request = Request(await exchange.body(), exchange.headers)
        return await self.unbilled.count_tokens(caller, dialect, request, path)

    async def _stored(self, suffix: str, exchange: Exchange, caller: Caller) -> Answer:
        scope = exchange.scope
        query = scope["query_string"].decode("latin-1")
        rest = f"{suffix}?{query}" if query else suffix
        response_id = scope["path_params"]["response_id"]
        answer = await self.unbilled.stored_response(
            caller, scope["method"], response_id, rest, exchange.headers
        )
        return await self.withheld.as_shown(caller, response_id, answer)

    async def _list(self, exchange: Exchange, caller: Caller) -> Answer:
        models = [_model(route) for route in (await self.calls.planner(caller)).visible()]
        ends = {"first_id": models[0]["id"], "last_id": models[-1]["id"]} if models else {}
        return Answer(
            200, [JSON], jsonio.encode({"object": "list", "data": models, "has_more": False, **ends})
        )

    async def _describe(self, exchange: Exchange, caller: Caller) -> Answer:
        route = (await self.calls.planner(caller)).route(exchange.scope["path_params"]["model"])
        return Answer(200, [JSON], jsonio.encode(_model(route)))


def _model(route: routes.Route) -> Json:
    """The members that OpenAI's clients read, then those that Anthropic's do."""
    return {
        "id": route.name,
        "object": "model",
        "created": 0,
        "owned_by": route.endpoint.settings.speaks,
        "type": "model",
        "display_name": route.name,
        "created_at": "1970-01-01T00:00:00Z",
    }
