"""SupportPilot's ticket API. It signs customers in, and leaves every other decision to the gateway."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass, field
from functools import partial

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from tallygate.config.fields import Section
from tallygate.config.loader import checked
from tallygate.core import jsonio
from tallygate.core.errors import Conflict, NotFound, Unauthenticated, quoted
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.demo import web
from tallygate.egress import Reply

AGENT, REFUND = "supportpilot", "billing/create_refund"
MAX_TICKETS = 10_000
MAX_TICKET_CHARACTERS = 10_000
#: What a customer is shown of a confirmation.
_SHOWN = ("id", "status", "title", "arguments", "resource", "evidence", "reversible", "expires_at")


class NewTicket(Section):
    text: str = Field(pattern=r"\S", max_length=MAX_TICKET_CHARACTERS)


class Answer(Section):
    confirmation: str = Field(pattern=r"^apr_[0-9a-f]{1,64}$")
    """The id of what the customer was shown, so that a second click cannot answer the next question."""


@dataclass
class Ticket:
    id: str
    customer: str
    text: str
    run: str | None = None
    starting: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tickets:
    def __init__(self, gateway: web.Client, confirmer: web.Client) -> None:
        """Both keys may name any user, so no customer holds one. Runs descend from the first alone."""
        self._gateway = gateway
        self._confirmer = confirmer
        self._customers: dict[str, str] = {}
        self._tickets: dict[str, Ticket] = {}

    def sign_in(self, customer: str) -> str:
        token = secrets.token_urlsafe(12)
        self._customers[token] = customer
        return token

    def routes(self) -> list[Route]:
        return [
            Route("/tickets", self._create, methods=["POST"]),
            Route("/tickets/{id}", self._show),
            Route("/tickets/{id}/run", self._run, methods=["POST"]),
            Route("/tickets/{id}/confirm", partial(self._answer, "approve"), methods=["POST"]),
            Route("/tickets/{id}/decline", partial(self._answer, "reject"), methods=["POST"]),
        ]

    async def _create(self, request: Request) -> Response:
        customer = self._customer(request)
        wanted = checked(NewTicket, jsonio.parse_object(await web.body(request)))
        if len(self._tickets) >= MAX_TICKETS:
            raise Conflict(f"the demo holds at most {MAX_TICKETS:,} tickets", hint="start it again")
        ticket = Ticket(new_id("ticket"), customer, wanted.text)
        self._tickets[ticket.id] = ticket
        return web.json(await self._view(ticket), 201)

    async def _show(self, request: Request) -> Response:
        return web.json(await self._view(self._own(request)))

    async def _run(self, request: Request) -> Response:
        """A ticket has one run. Asking again follows it, from `Last-Event-ID` if that is given."""
        ticket = self._own(request)
        async with ticket.starting:
            if ticket.run is None:
                wanted = {"agent": AGENT, "user": ticket.customer, "input": ticket.text, "task": ticket.id}
                ticket.run = (await self._gateway.json("POST", "/runs", wanted))["id"]
        resume = {"last-event-id": request.headers.get("last-event-id", "0")}
        reply = await self._gateway.open("GET", f"/runs/{ticket.run}/events", headers=resume)
        return StreamingResponse(_relayed(reply), reply.status, media_type="text/event-stream")

    async def _answer(self, choice: str, request: Request) -> Response:
        """Whether this customer may give this answer is for the gateway to say."""
        ticket = self._own(request)
        answer = checked(Answer, jsonio.parse_object(await web.body(request)))
        path = f"/approvals/{answer.confirmation}/{choice}"
        return web.json(_shown(await self._as_customer(ticket, "POST", path)))

    async def _confirmation(self, ticket: Ticket, asked: str) -> Json | None:
        """None for a review, which is not among what the gateway lists for a customer."""
        theirs = await self._as_customer(ticket, "GET", "/approvals?status=all&limit=1000")
        return next((_shown(approval) for approval in theirs["items"] if approval["id"] == asked), None)

    def _as_customer(self, ticket: Ticket, method: str, path: str) -> Awaitable[Json]:
        return self._confirmer.json(method, path, headers={"x-tallygate-user": ticket.customer})

    def _customer(self, request: Request) -> str:
        if customer := self._customers.get(web.bearer(request)):
            return customer
        raise Unauthenticated("this needs a customer's token", hint="send 'Authorization: Bearer TOKEN'")

    def _own(self, request: Request) -> Ticket:
        customer, ticket = self._customer(request), self._tickets.get(request.path_params["id"])
        if ticket is None or ticket.customer != customer:
            raise NotFound(f"there is no ticket {quoted(request.path_params['id'])}")
        return ticket

    async def _view(self, ticket: Ticket) -> Json:
        run = (await self._gateway.json("GET", f"/runs/{ticket.run}"))["hosted"] if ticket.run else {}
        waiting = run.get("waiting") or {}
        asked = waiting.get("approval_id")
        confirmation = asked and await self._confirmation(ticket, asked)
        return {
            "id": ticket.id,
            "customer": ticket.customer,
            "text": ticket.text,
            "run": ticket.run,
            "outcome": _outcome(run),
            "reply": run.get("reply"),
            "confirmation": confirmation,
            "review": {"id": asked, "url": waiting["review_url"]} if asked and not confirmation else None,
            "handoff_reason": (run.get("handoff") or {}).get("reason_code"),
            "tool_log": run.get("tool_log", []),
            "last_event_id": run.get("last_event_id", 0),
        }


def _shown(approval: Json) -> Json:
    return {name: approval[name] for name in _SHOWN}


def _outcome(run: Json) -> str:
    """From the tool log, since a model's reply can say anything."""
    if run.get("status") != "completed":
        return str(run.get("status", "open"))
    refunds = {entry["status"] for entry in run["tool_log"] if entry["tool"] == REFUND}
    return "refunded" if "ok" in refunds else "refused" if refunds else "answered"


async def _relayed(reply: Reply) -> AsyncIterator[bytes]:
    with reply:
        while chunk := await reply.chunk():
            yield chunk
