"""What the pipeline and the doors use."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from tallygate.approvals import records, rights, summary
from tallygate.approvals.asking import Asking
from tallygate.approvals.desk import Desk
from tallygate.approvals.notices import Notices
from tallygate.approvals.records import Kind, Request, Status
from tallygate.approvals.views import Choice
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden
from tallygate.identity import tenants
from tallygate.store import Changes, Payloads, Secrets, Transaction

REVIEW_PATH = "/review"
#: A longer question is for the page, which can show all of it.
MAX_FORM_TEXT = 4000


class Question(NamedTuple):
    """For an MCP client to put to its user."""

    text: str
    url: str
    #: The answer may come from a form. Otherwise the client is to open `url`.
    in_form: bool


class Approvals(Asking):
    def __init__(
        self,
        changes: Changes,
        secrets: Secrets,
        payloads: Payloads,
        notices: Notices,
        public_url: Callable[[], Awaitable[str]],
    ) -> None:
        super().__init__(secrets, payloads, notices)
        self.desk = Desk(payloads, notices)
        self._database = changes.database
        self._public_url = public_url
        self._decided = asyncio.Event()
        changes.on(records.TOPIC, self._wake)

    async def review_url(self, request_id: str) -> str:
        """It grants nothing: the page asks who is there."""
        return f"{await self._public_url()}{REVIEW_PATH}/{request_id}"

    async def wait(self, tenant: str, request_id: str, seconds: float) -> Status:
        """Returns once the request is decided or has expired, or else as pending after `seconds`."""
        deadline = clock.now() + seconds * clock.SECOND
        while True:
            decided = self._decided
            request = await self._database.read(lambda db: records.get(db, tenant, request_id))
            now = clock.now()
            if request.status_at(now) is not Status.PENDING or now >= deadline:
                return request.status_at(now)
            with suppress(TimeoutError):
                async with asyncio.timeout((min(deadline, request.expires_at) - now) / clock.SECOND):
                    await decided.wait()

    async def question(self, caller: Caller, request_id: str) -> Question | None:
        """None unless this is the caller's own confirmation, and still waits."""
        url = await self.review_url(request_id)

        def read(connection: Connection) -> Question | None:
            request = _asked_by(connection, caller, request_id)
            if request.kind is Kind.REVIEW or rights.closed(request, clock.now()):
                return None
            if text := self._form_text(connection, request):
                return Question(text, url, in_form=True)
            return Question(f"Confirm or reject this call of {request.tool}.", url, in_form=False)

        return await self._database.read(read)

    async def confirm_in_client(self, caller: Caller, request_id: str, accepted: bool) -> Status:
        """Takes the answer to a `Question`. It counts only if that was `in_form`, and still waits.

        Declining to open the page rejects nothing: a client with nobody at it declines every question.
        """

        def answer(tx: Transaction) -> Status:
            request = _asked_by(tx.connection, caller, request_id)
            in_form = request.kind is Kind.CONFIRMATION and self._form_text(tx.connection, request)
            if accepted and not in_form:
                raise Forbidden("the credential that asked cannot answer", code="self_approval")
            if in_form and not rights.closed(request, tx.now):
                choice: Choice = "approve" if accepted else "reject"
                request = self.desk.enter(tx, caller, request, choice, "Answered in the client.")
            return request.status_at(tx.now)

        return await self._database.write(caller.tenant, answer)

    def _form_text(self, connection: Connection, request: Request) -> str | None:
        if not tenants.get(connection, request.tenant).settings.approvals.confirm_in_client:
            return None
        dossier = self.desk.dossier(connection, request)
        text = "\n".join(summary.lines(request, dossier, with_arguments=True)) if dossier else ""
        return text if len(text) <= MAX_FORM_TEXT else None

    def _wake(self) -> None:
        self._decided.set()
        self._decided = asyncio.Event()


def _asked_by(connection: Connection, caller: Caller, request_id: str) -> Request:
    request = records.get(connection, caller.tenant, request_id)
    if (request.actor, request.run) != (caller.actor, caller.run):
        raise records.missing()
    return request
