"""The HTTP side of the hub."""

from starlette.types import Receive, Scope, Send

from tallygate.actions import Directory, Journal, Pipeline, Relay
from tallygate.actions.directory import no_such_server
from tallygate.actions.relay import rpc_error
from tallygate.core import callers
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, quoted
from tallygate.doors.admission import Admission
from tallygate.doors.exchange import JSON, ClientLeft, Exchange, refusal_headers
from tallygate.doors.mcp import envelope as envelopes
from tallygate.doors.mcp.conversation import (
    Answer,
    Conversation,
    SessionConversation,
    answer_address,
    cancel_address,
)
from tallygate.doors.mcp.envelope import Envelope, IsBatch
from tallygate.doors.mcp.eras import SESSION_HEADER, Eras
from tallygate.doors.mcp.mail import Mail, checked_answer
from tallygate.doors.mcp.methods import Method, Methods
from tallygate.doors.mcp.outlets import BatchResponse, Response
from tallygate.doors.mcp.resources import Resources
from tallygate.doors.mcp.sessions import Session, Sessions
from tallygate.doors.mcp.stateless import StatelessConversation, state_tokens
from tallygate.doors.pacing import Pacer
from tallygate.store import Changes
from tallygate.upstreams.mcp import RpcError, protocol
from tallygate.upstreams.mcp.audience import in_session
from tallygate.upstreams.mcp.notes import Sealer

#: The audit action of a request that was refused before it reached the gate.
REQUEST = "mcp.request"


class Door:
    def __init__(
        self,
        admission: Admission,
        directory: Directory,
        pipeline: Pipeline,
        relay: Relay,
        journal: Journal,
        changes: Changes,
        sealer: Sealer,
    ) -> None:
        self.mail = Mail(changes, sealer)
        self._admission = admission
        self._toolbox = pipeline.toolbox
        self._links = directory.links
        self._journal = journal
        self._pacer = Pacer()
        self._sessions = Sessions(changes, sealer)
        self._states = state_tokens(sealer)
        resources = Resources(directory, relay)
        self.eras = Eras(admission, pipeline.toolbox, relay, resources, self._sessions)
        shared = Methods(admission, directory, pipeline, relay, resources, self._pacer).table
        self._stateless = shared | self.eras.stateless
        self._session_based = shared | self.eras.session_based

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        caller = None
        try:
            caller = await self._admission.admit(exchange.headers, callers.Scope.MCP)
            server = scope["path_params"].get("server")
            if server is not None and not await self._toolbox.has(caller, server):
                raise no_such_server(server)
            with await self._admission.seat(caller, exchange, callers.Scope.MCP):
                if scope["method"] == "POST":
                    await self._post(caller, server, exchange)
                else:
                    await self._get_or_delete(caller, server, exchange)
        except ClientLeft:
            pass
        except Refusal as refusal:
            if caller:
                await self._journal.refuse(caller, REQUEST, refusal)
            if caller and not exchange.started:
                await self._pacer.wait(caller.tenant, refusal)
            await self._turn_away(exchange, refusal)

    async def _post(self, caller: Caller, server: str | None, exchange: Exchange) -> None:
        body, version = await exchange.body(), exchange.headers.get(b"mcp-protocol-version")
        try:
            envelope = envelopes.read(body, version)
        except IsBatch:
            if not (await self._sessions.find(caller, server, exchange.headers.get(SESSION_HEADER))).batches:
                raise
            return await self._batch(caller, server, envelopes.read_batch(body, version), exchange)
        try:
            if not envelope.stateless:
                await self._in_session(caller, server, envelope, Response(exchange))
            elif envelope.is_request:
                envelopes.check_stateless(envelope, exchange)
                await self._without_session(caller, server, envelope, exchange)
            else:
                await exchange.respond(202, b"", ())
        except RpcError as error:
            await self._pacer.wait(caller.tenant)
            await exchange.respond(400, protocol.response(envelope.id, error))

    async def _batch(
        self, caller: Caller, server: str | None, waiting: list[Envelope], exchange: Exchange
    ) -> None:
        """One message at a time, so a batch takes no more than its one seat, and each is admitted anew."""
        response = BatchResponse(exchange)
        try:
            while waiting:
                caller = await self._admission.admit(exchange.headers, callers.Scope.MCP)
                await self._in_session(caller, server, waiting[0], response)
                del waiting[0]
        except Refusal as refusal:
            if not exchange.started:
                raise
            await self._journal.refuse(caller, REQUEST, refusal)
            for envelope in waiting:
                if envelope.is_request:
                    await response.finish(200, protocol.response(envelope.id, rpc_error(refusal)))
        await response.close()

    async def _without_session(
        self, caller: Caller, server: str | None, envelope: Envelope, exchange: Exchange
    ) -> None:
        talk = StatelessConversation(caller, server, envelope, Response(exchange), self.mail, self._states)
        try:
            parked = talk.read_inputs()
        except Refusal as refusal:
            await self._journal.refuse(caller, REQUEST, refusal)
            raise rpc_error(refusal) from None
        if parked:
            await talk.continue_parked(parked)
        else:
            await talk.hold(self._answer(self._stateless, talk))

    async def _in_session(
        self, caller: Caller, server: str | None, envelope: Envelope, response: Response
    ) -> None:
        exchange, is_request = response.exchange, envelope.is_request
        if is_request and envelope.method == "initialize":
            result, id = await self.eras.initialize(caller, server, envelope)
            body = protocol.response(envelope.id, result)
            return await exchange.respond(200, body, (JSON, (SESSION_HEADER, id.encode())))
        session = await self._sessions.find(caller, server, exchange.headers.get(SESSION_HEADER))
        if not is_request:
            await self._pass_to_request(caller, session, envelope)
            return await response.finish(202, b"")
        caller = in_session(caller, session.id)
        talk = SessionConversation(caller, server, envelope, response, self.mail, session)
        return await talk.hold(self._answer(self._session_based, talk))

    async def _pass_to_request(self, caller: Caller, session: Session, envelope: Envelope) -> None:
        """An answer or a cancellation. Other notifications are about the client, and stop here."""
        if not session.id:
            return
        cancelled = envelope.params.get("requestId")
        if envelope.method is None:
            address = answer_address(caller, session, envelope.request_id)
            await self.mail.post(address, checked_answer(envelope.body))
        elif envelope.method == "notifications/cancelled" and isinstance(cancelled, int | str):
            await self.mail.post(cancel_address(caller, session, cancelled), b"")

    async def _answer(self, methods: dict[str, Method], talk: Conversation) -> Answer:
        method = methods.get(talk.envelope.method or "")
        if method is None:
            return RpcError(protocol.METHOD_NOT_FOUND, f"there is no method {quoted(talk.envelope.method)}")
        try:
            return await method(talk)
        except RpcError as error:
            return error
        except Refusal as refusal:
            await self._journal.refuse(talk.caller, REQUEST, refusal, talk.server)
            await self._pacer.wait(talk.caller.tenant, refusal)
            return rpc_error(refusal)

    async def _get_or_delete(self, caller: Caller, server: str | None, exchange: Exchange) -> None:
        session = await self._sessions.find(caller, server, exchange.headers.get(SESSION_HEADER))
        if session.id and exchange.scope["method"] == "GET":
            await self.eras.stream(server, Response(exchange))
        elif session.id and exchange.scope["method"] == "DELETE":
            await self._sessions.end(caller, session)
            await self._links.end_session(in_session(caller, session.id))
            await exchange.respond(200, b"", ())
        else:
            error = RpcError(protocol.INVALID_REQUEST, "outside a session this endpoint takes only POST")
            await exchange.respond(405, protocol.response(None, error), (JSON, (b"allow", b"POST")))

    async def _turn_away(self, exchange: Exchange, refusal: Refusal) -> None:
        error, headers = rpc_error(refusal), refusal_headers(refusal)
        if refusal.status in (400, 404):
            error.code = protocol.PARSE_ERROR if refusal.code == "invalid_json" else protocol.INVALID_REQUEST
        elif refusal.status == 401 or refusal.code == "missing_scope":
            challenge = await self._admission.challenge(
                exchange.scope["path"], exchange.scope["query_string"]
            )
            if refusal.status == 403:
                challenge += f', error="insufficient_scope", scope="{callers.Scope.MCP}"'
            headers = [JSON, (b"www-authenticate", challenge.encode())]
        if exchange.started:
            await exchange.end()
        else:
            await exchange.respond(refusal.status, protocol.response(None, error), headers)
