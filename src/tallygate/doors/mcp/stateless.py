"""Conversations with clients of the stateless era, which answer a question by repeating their request.

A stateless server's question is handed to the client as it is. A session-based server is still waiting
inside the call, so the call is *parked*: it stays on its worker, and the repeated request, wherever it
lands, mails it the answer and passes on what it mails back.
"""

import asyncio
import hashlib
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json
from tallygate.doors.mcp.conversation import ANSWER_SECONDS, Answer, Conversation, wait_for_answer
from tallygate.doors.mcp.envelope import Envelope
from tallygate.doors.mcp.mail import Address, Mail, checked_answer
from tallygate.doors.mcp.outlets import KEEP_ALIVE_SECONDS, Forwarder, Nowhere, Parcel, Response
from tallygate.doors.mcp.tokens import Tokens
from tallygate.upstreams.mcp import Result, RpcError, protocol
from tallygate.upstreams.mcp.notes import Sealer
from tallygate.upstreams.mcp.rounds import needs_input

#: How long a repeated request waits for the parked call to show that it is still there.
PICK_UP_SECONDS = 5

_CACHEABLE = frozenset(
    {
        "server/discover",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
        "resources/read",
        "skills/list",
        "skills/get",
    }
)
_STATUSES = {
    protocol.METHOD_NOT_FOUND: 404,
    protocol.HEADER_MISMATCH: 400,
    protocol.MISSING_CAPABILITY: 400,
    protocol.UNSUPPORTED_VERSION: 400,
}
_QUESTION = "question"


class RequestState(Struct, array_like=True):
    #: A stateless server's own state, as JSON.
    upstream: bytes | None = None
    parked: str | None = None


class _Repeat(Struct):
    """What a repeated request mails to the parked call."""

    id: protocol.Id
    reply_to: str
    progress_token: Raw
    answer: Json | None


def state_tokens(sealer: Sealer) -> Tokens[RequestState]:
    return Tokens(sealer, RequestState, ANSWER_SECONDS * clock.SECOND)


class StatelessConversation(Conversation):
    def __init__(
        self,
        caller: Caller,
        server: str | None,
        envelope: Envelope,
        response: Response,
        mail: Mail,
        states: Tokens[RequestState],
    ) -> None:
        super().__init__(caller, server, envelope, response, mail)
        self.capabilities = self.envelope.meta[protocol.CAPABILITIES]
        self.log_level = self.envelope.meta.get(protocol.LOG_LEVEL)
        self._states = states
        self._id = self.envelope.request_id
        self._progress_token = self.envelope.meta.get("progressToken")
        #: Waits for the client to come back with an answer.
        self._away: asyncio.Task[Json | None] | None = None
        self._cancel_at: Address | None = None

    def read_inputs(self) -> str | None:
        """Takes in the answers of a repeated request. Returns the parked call that they are for, if any."""
        params = self.envelope.params
        if "inputResponses" in params:
            answers = self.inputs["inputResponses"] = self.envelope.object("inputResponses")
            if not all(isinstance(answer, dict) for answer in answers.values()):
                raise Refusal("each member of params.inputResponses must be an object")
        if params.get("requestState") is None:
            return None
        state = self._states.open(self.envelope.text("requestState").encode(), self.caller, self._about())
        if state is None:
            raise Refusal("requestState has expired or is another request's", code="invalid_request_state")
        if state.upstream:
            self.inputs["requestState"] = Raw(state.upstream)
        return state.parked

    async def continue_parked(self, parked: str) -> None:
        reply_to = new_id("reply")
        answer = self.inputs.get("inputResponses", {}).get(_QUESTION)
        repeat = _Repeat(self._id, reply_to, Raw(jsonio.encode(self._progress_token)), answer)
        with self._mail.inbox(self._address("reply", reply_to)) as inbox:
            await self._mail.post(self._address("parked", parked), checked_answer(jsonio.encode(repeat)))
            passing = asyncio.create_task(self._pass_on(inbox))
            leaving = asyncio.create_task(self.response.exchange.hung_up())
            await asyncio.wait([passing, leaving], return_when=asyncio.FIRST_COMPLETED)
            leaving.cancel()
        if passing.cancel():
            await self._mail.post(self._address("cancel", reply_to), b"")
        else:
            await self.response.finish(*passing.result())

    def notify(self, method: str, params: Json) -> None:
        if method == "notifications/progress":
            params = {**params, "progressToken": self._progress_token}
        if params.get("progressToken", "") is not None:
            super().notify(method, params)

    def takes_back(self, input_requests: Json) -> bool:
        return True

    async def ask(self, method: str, params: Json) -> Result:
        """One question at a time, since the client holds one request."""
        while True:
            while self._away:
                await asyncio.shield(self._away)
            self._away = asyncio.create_task(self._park(_question(method, params)))
            if (answer := await asyncio.shield(self._away)) is not None:
                return answer

    async def _park(self, question: Json) -> Json | None:
        parked = new_id("parked")
        state = self._states.seal(RequestState(parked=parked), self.caller, self._about())
        result = {
            "resultType": "input_required",
            "inputRequests": {_QUESTION: question},
            "requestState": state,
        }
        with self._mail.inbox(self._address("parked", parked)) as inbox:
            # Ending the response looks like a hang-up, which must not cancel the call.
            leaving, self._outlet = self._outlet, Nowhere()
            await leaving.finish(200, protocol.response(self._id, result))
            repeat = msgspec.json.decode(await wait_for_answer(inbox), type=_Repeat)
        self._id, self._progress_token = repeat.id, msgspec.json.decode(repeat.progress_token)
        self._outlet = Forwarder(self._mail, self._address("reply", repeat.reply_to))
        self._outlet.send(b"")
        self._listen_for_cancel(self._address("cancel", repeat.reply_to))
        self._away = None
        return repeat.answer

    async def _pass_on(self, inbox: asyncio.Queue[bytes]) -> tuple[int, bytes]:
        with suppress(TimeoutError):
            patience = PICK_UP_SECONDS
            while True:
                parcel = msgspec.msgpack.decode(await asyncio.wait_for(inbox.get(), patience), type=Parcel)
                if parcel.status:
                    return parcel.status, parcel.messages[0]
                for message in parcel.messages:
                    self.response.send(message)
                patience = 3 * KEEP_ALIVE_SECONDS
        gone = "the call that this request continues has ended, and may or may not have run"
        return 200, protocol.response(self._id, RpcError(protocol.INVALID_PARAMS, gone))

    async def _finish(self, answer: Answer | None) -> None:
        if self._away:
            # The server went on without the answer. Its result is kept for the client's return.
            with suppress(RpcError):
                await self._away
        self._listen_for_cancel(None)
        if isinstance(answer, RpcError):
            answer = self._translated(answer)
        if answer is None:
            await self._outlet.finish(200, b"")
        elif isinstance(answer, RpcError):
            await self._outlet.finish(_STATUSES.get(answer.code, 200), protocol.response(self._id, answer))
        else:
            await self._outlet.finish(200, protocol.response(self._id, self._stamped(answer)))

    def _translated(self, error: RpcError) -> Answer:
        """Two errors belong to the session-based era alone."""
        match error.code, error.data, self.capabilities:
            case protocol.RESOURCE_NOT_FOUND, _, _:
                return RpcError(protocol.INVALID_PARAMS, error.message, error.data)
            case protocol.URL_ELICITATION_REQUIRED, {"elicitations": [dict(first), *_]}, {
                "elicitation": {"url": _}
            }:
                questions = {_QUESTION: _question("elicitation/create", first)}
                return {"resultType": "input_required", "inputRequests": questions}
        return error

    def _stamped(self, result: Result) -> Result:
        if needs_input(result):
            if "requestState" in result:
                state = RequestState(upstream=bytes(result["requestState"]))
                result["requestState"] = self._states.seal(state, self.caller, self._about())
            return result
        result["resultType"] = "complete"
        if self.envelope.method in _CACHEABLE:
            # What a caller may see can be withdrawn at any moment.
            result.update(ttlMs=0, cacheScope="private")
        return result

    def _hung_up(self) -> None:
        self.cancel()

    def _listen_for_cancel(self, address: Address | None) -> None:
        if self._cancel_at:
            del self._mail.boxes[self._cancel_at]
        self._cancel_at = address
        if address:
            self._mail.boxes[address] = self.cancel

    def _address(self, purpose: str, id: str) -> Address:
        return self.caller.tenant, purpose, id

    def _about(self) -> str:
        """State is good only for the request that it was given for."""
        params = self.envelope.params
        request = [self.server, self.envelope.method, params.get("name"), params.get("uri")]
        return hashlib.sha256(jsonio.canonical([*request, params.get("arguments") or {}])).hexdigest()


def _question(method: str, params: Json) -> Json:
    return {"method": method, "params": {k: v for k, v in params.items() if k != "elicitationId"}}
