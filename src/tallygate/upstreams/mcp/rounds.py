"""Answers a stateless server's requests for input, for a client that cannot repeat its request itself."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp.protocol import INTERNAL_ERROR, Result, RpcError, member
from tallygate.upstreams.mcp.requests import Request

MAX_ROUNDS = 32


def needs_input(result: Result) -> bool:
    return bool(member(result, "resultType") == "input_required")


async def complete(request: Request, send: Callable[[Request], Awaitable[Result]]) -> Result:
    for _ in range(MAX_ROUNDS):
        result = await send(request)
        if not needs_input(result):
            return result
        questions = _questions(result)
        if request.client.takes_back(questions):
            return result
        inputs: Json = {"inputResponses": {}} if questions else {}
        for key, question in questions.items():
            answer = await request.client.ask(question["method"], question.get("params", {}))
            inputs["inputResponses"][key] = answer
        if "requestState" in result:
            inputs["requestState"] = result["requestState"]
        request = replace(request, inputs=inputs)
    raise RpcError(INTERNAL_ERROR, f"the server asked for input more than {MAX_ROUNDS} times in one request")


def _questions(result: Result) -> Json:
    questions = member(result, "inputRequests") or {}
    if isinstance(questions, dict) and all(
        isinstance(q, dict) and isinstance(q.get("method"), str) and isinstance(q.get("params", {}), dict)
        for q in questions.values()
    ):
        return questions
    raise RpcError(INTERNAL_ERROR, "the server's request for input is malformed")
