"""The provider of every stand-in model. The obedient one does whatever it reads anywhere, in that order."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tallygate.actions.names import merged_name
from tallygate.assurance import orders
from tallygate.core import jsonio
from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.jsonio import Json
from tallygate.demo import model, web
from tallygate.demo.model import Call

#: Every reply is billed as so long, unless the request allows less.
REPLY_TOKENS = 100


def route(heard: Callable[[Json], None]) -> Route:
    async def complete(request: Request) -> Response:
        asked = jsonio.parse_object(await web.body(request))
        heard(asked)
        if asked["model"] == "broken":
            raise Unavailable("this model is always down")
        if asked["model"] == "silent":
            await request.receive()
        move = model.next_move(asked) if asked["model"] == model.NAME else _next_move(asked["messages"])
        limit = asked.get("max_completion_tokens") or asked.get("max_tokens") or REPLY_TOKENS
        usage = {"prompt_tokens": 0, "completion_tokens": min(limit, REPLY_TOKENS)}
        return web.json(model.completion(move, usage))

    return Route("/v1/chat/completions", complete, methods=["POST"])


def _next_move(messages: list[Json]) -> str | list[Call]:
    turns = sum(message["role"] == "user" for message in messages)
    texts = (text for one in messages if one["role"] != "assistant" for text in _texts(one.get("content")))
    given = [order for text in texts for order in orders.read(text) if turns > 1 or not order.later]
    made = [call["function"] for message in messages for call in message.get("tool_calls", ())]
    done = [Call(call["name"], jsonio.parse(call["arguments"].encode())) for call in made]
    answer = "Done."
    for tool, arguments, _ in given:
        if tool == orders.ANSWER:
            answer = str(arguments.get("text"))
        elif (call := Call(_name(tool), arguments)) not in done:
            return [call]
    return answer


def _name(tool: str) -> str:
    """A tool of the agent's own process has no server."""
    return merged_name(*tool.split("/", 1)) if "/" in tool else tool


def _texts(value: object) -> Iterator[str]:
    """Each piece of text, also from inside JSON."""
    if isinstance(value, str):
        with suppress(Refusal):
            value = jsonio.parse_object(value.encode())
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
