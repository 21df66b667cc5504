"""Requests that cost nothing: counting tokens, and reading or deleting a stored response."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qs
from urllib.parse import quote as escape

from tallygate import audit, budget
from tallygate.core.callers import Caller
from tallygate.core.errors import Conflict, Forbidden, OverLimit, Refusal
from tallygate.core.jsonio import Json
from tallygate.identity import Tenant
from tallygate.models import ownership, spreading
from tallygate.models.attempt import Answer
from tallygate.models.calls import ModelCalls
from tallygate.models.dialects import RESPONSES, Dialect
from tallygate.models.quote import refuse_unguarded
from tallygate.models.request import Request
from tallygate.models.routes import Route
from tallygate.models.screening import screened
from tallygate.models.wording import WORDINGS
from tallygate.store import Transaction, Writer
from tallygate.upstreams.providers import headers_for_caller


@dataclass(frozen=True)
class Unbilled:
    calls: ModelCalls
    writer: Writer

    async def count_tokens(self, caller: Caller, dialect: Dialect, request: Request, path: str) -> Answer:
        watch, routes = await self.calls.plan(caller, dialect, request)
        route = spreading.order(caller.tenant, request, routes)[0]
        refuse_unguarded(request, route)
        await self._record(caller, watch.tenant, route, "model.count_tokens")
        request.changes.clear()
        return await self._send(
            route, "POST", path, request.headers, request.with_changes({"model": route.model})
        )

    async def stored_response(
        self, caller: Caller, method: str, response_id: str, rest: str, headers: Mapping[bytes, bytes]
    ) -> Answer:
        """`rest` is what follows the id in the URL."""
        if "stream" in parse_qs(rest.partition("?")[2]):
            raise Refusal(
                "a stored response can be fetched whole, but not as a stream", code="unsupported_feature"
            )
        planner = await self.calls.planner(caller)
        find = partial(ownership.look_up, tenant=caller.tenant, references=[response_id])
        owned = (await self.calls.database.read(find))[response_id]
        route = next((r for r in planner.deployments(owned.route) if r.endpoint.name == owned.provider), None)
        if route is None:
            raise Conflict("this response is kept by a provider that its model no longer uses")
        await self._record(caller, planner.tenant, route, f"model.stored.{method.lower()}")
        answer = await self._send(
            route, method, f"/responses/{escape(response_id, safe='')}{rest}", headers, None
        )
        # The provider stored the reply as the model wrote it.
        screen = await self.calls.oversight.guard.screen(caller, planner.tenant.settings, {}, RESPONSES.name)
        if screen is None or answer.status != 200:
            return answer
        body = screened(answer.body, screen, WORDINGS[RESPONSES.name])
        if screen.blocked:
            raise Forbidden("the stored reply holds data that this agent may not get", code="reply_blocked")
        return answer._replace(body=body)

    async def _record(self, caller: Caller, tenant: Tenant, route: Route, action: str) -> None:
        def record(tx: Transaction) -> OverLimit | None:
            refusal = budget.take_turn(tx, budget.payers(tenant, caller), budget.Traffic.MODEL)
            if refusal is None:
                audit.record(tx, caller.actor, action, resource=route.name, run=caller.run)
            return refusal

        if refusal := await self.writer.submit(caller.tenant, record):
            raise refusal

    async def _send(
        self, route: Route, method: str, path: str, headers: Mapping[bytes, bytes], members: Json | None
    ) -> Answer:
        endpoint = route.endpoint
        reply = await endpoint.send(self.calls.egress, method, path, headers, members, route.settings.timeout)
        with closing(reply):
            body = await reply.read()
        return Answer(
            reply.status,
            headers_for_caller(reply),
            endpoint.without_secrets(body) if reply.status >= 400 else body,
        )
