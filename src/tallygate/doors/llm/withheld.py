"""Keeps a stored response in step with what its client saw, where its tool calls were withheld."""

from functools import partial

import msgspec
from msgspec import Struct

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.llm.proposed import ResponsesReply
from tallygate.models.attempt import Answer
from tallygate.models.request import Request, objects
from tallygate.store import Database, Writer
from tallygate.upstreams.mcp.notes import Notes, Sealer

#: As long as OpenAI stores a response.
LIFETIME = 30 * clock.DAY
#: The results of the provider's other tools have no form that is only text.
_ANSWERABLE = ("function_call", "custom_tool_call")


class _Note(Struct, frozen=True):
    text: str
    #: The type and the id of each call.
    calls: list[tuple[str, str]]


class Withheld:
    def __init__(self, database: Database, writer: Writer, sealer: Sealer) -> None:
        self._database = database
        self._writer = writer
        self._notes = Notes(sealer, "withheld")

    async def remember(self, caller: Caller, request: Request, reply: ResponsesReply, text: str) -> None:
        name = reply.response.get("id")
        if request.body.get("store") is not False and type(name) is str:
            calls = [
                (i["type"], str(i.get("call_id"))) for i in reply.items() if i.get("type") in _ANSWERABLE
            ]
            value = jsonio.encode(_Note(text, calls))
            await self._writer.submit(caller.tenant, lambda tx: self._notes.put(tx, name, value, LIFETIME))

    async def answer_calls(self, caller: Caller, request: Request) -> None:
        """A provider will not go on from a call that has no result, and the client knows of no call."""
        earlier = request.body.get("previous_response_id")
        if type(earlier) is str and (note := await self._note(caller, earlier)):
            results = [
                {"type": f"{kind}_output", "call_id": id, "output": note.text} for kind, id in note.calls
            ]
            request.changes["input"] = [*results, *_items(request.body)]
            request.prompt_tokens += len(jsonio.encode(results))

    async def as_shown(self, caller: Caller, response_id: str, answer: Answer) -> Answer:
        if answer.status == 200 and ResponsesReply.may_propose(answer.body):
            note = await self._note(caller, response_id)
            if note and (reply := ResponsesReply(answer.body)).items():
                return answer._replace(body=reply.saying(note.text))
        return answer

    async def _note(self, caller: Caller, response_id: str) -> _Note | None:
        if not response_id.isprintable():
            return None
        stored = await self._database.read(partial(self._notes.get, tenant=caller.tenant, name=response_id))
        return msgspec.json.decode(stored, type=_Note) if stored else None


def _items(body: Json) -> list[Json]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if type(given) is str else objects(body, "input")
