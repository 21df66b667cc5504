"""SupportPilot's ticket API. It signs customers in, and leaves every other decision to the gateway."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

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


class NewTicket(Section):
    text: str = Field(pattern=r"\S", max_length=MAX_TICKET_CHARACTERS)


@dataclass
class Ticket:
    id: str
    customer: str
    text: str
    run: str | None = None
    starting: asyncio.Lock = field(default_factory=asyncio.Lock)


class Tickets:
    def __init__(self, gateway: web.Client) -> None:
        """The gateway's key may name any user, so no customer ever holds it."""
        self._gateway = gateway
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
        return {
            "id": ticket.id,
            "customer": ticket.customer,
            "text": ticket.text,
            "run": ticket.run,
            "outcome": _outcome(run),
            "reply": run.get("reply"),
            "review": waiting.get("approval_id")
            and {"id": waiting["approval_id"], "url": waiting["review_url"]},
            "handoff_reason": (run.get("handoff") or {}).get("reason_code"),
            "tool_log": run.get("tool_log", []),
            "last_event_id": run.get("last_event_id", 0),
        }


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
