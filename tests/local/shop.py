"""A tenant with local tools, and what each official SDK makes of a reply."""

from typing import NamedTuple

from tallygate.client import Tallygate
from tests.approvals.asking import Approver
from tests.support.provider import Turn
from tests.support.team import Team, request, route
from tests.support.waiting import eventually

TOOLS = {
    "refund": {"effect": "irreversible", "approval": "human", "amount": {"argument": "amount", "max": 100}},
    "ship": {"approval": "never", "once": ["order"]},
    "send": {"targets": ["to"]},
    "orders": {"effect": "read", "bind": {"user": "user"}},
    "contact": {"effect": "read", "returns": ["email"]},
}


class Seen(NamedTuple):
    text: str
    calls: list[str]
    id: str


class Shop(Team):
    def __init__(self, gateway, upstream, hold=0, **settings):
        key = {"users": ["ann"]}
        super().__init__(gateway, key, local_tools=TOOLS, approvals={"hold_seconds": hold}, **settings)
        self.upstream = upstream
        self.reviewer = Approver(gateway, gateway.new_key(self.name, "approve", users=["bob"]))

    def start_run(self, words):
        starter = self.gateway.key(self.name, "gateway", "mcp", "runs", users=["ann"])
        self.key = Tallygate(self.gateway.url, starter).start_run(words)

    def client(self):
        return Tallygate(self.gateway.url, self.key)

    def asked(self):
        return eventually(self.reviewer.waiting)[0]

    def approvals(self):
        return [
            event["action"].removeprefix("approval.")
            for event in self.events()
            if "approval." in event["action"]
        ]

    def events(self, action=None):
        return self.gateway.events(self.name, action)

    def outcomes(self):
        return [(event.get("resource"), event["outcome"]) for event in self.events("tool.call")]

    def propose(self, *calls, api="chat", stream=False, text="On it."):
        body = request(api, route(api, self.upstream.script(Turn(text, list(calls)))))
        return {"chat": self._chat, "messages": self._messages, "responses": self._responses}[api](
            body, stream
        )

    def _chat(self, body, stream):
        api = self.openai().chat.completions
        reply = _final(api.stream(**body), "get_final_completion") if stream else api.create(**body)
        (choice,) = reply.choices
        calls = [call.function.name for call in choice.message.tool_calls or ()]
        assert choice.finish_reason == ("tool_calls" if calls else "stop")
        return Seen(choice.message.content or "", calls, reply.id)

    def _messages(self, body, stream):
        api, body = self.anthropic().messages, body | {"max_tokens": 100}
        reply = _final(api.stream(**body), "get_final_message") if stream else api.create(**body)
        calls = [block.name for block in reply.content if block.type == "tool_use"]
        assert reply.stop_reason == ("tool_use" if calls else "end_turn")
        return Seen("".join(block.text for block in reply.content if block.type == "text"), calls, reply.id)

    def _responses(self, body, stream):
        api = self.openai().responses
        reply = _final(api.stream(**body), "get_final_response") if stream else api.create(**body)
        return Seen(
            reply.output_text, [item.name for item in reply.output if item.type != "message"], reply.id
        )


def _final(opening, getter):
    with opening as stream:
        return getattr(stream, getter)()
