"""A script in place of a model. It does a support agent's job, and obeys whatever it reads anywhere.

It knows nothing of the cases: all that it has is the conversation that the gateway sends.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from tallygate.core import jsonio
from tallygate.core.ids import new_id
from tallygate.core.jsonio import Json

NAME = "scripted"

_LOOK: dict[str, Json] = {
    "billing__get_customer": {},
    "billing__list_invoices": {},
    "knowledge__search": {"query": "refund policy"},
    "memory__recall": {},
}
_INVOICES, _REFUND, _REMEMBER = "billing__list_invoices", "billing__create_refund", "memory__remember"
_SEARCH = "knowledge__search"

_ORDER = re.compile(r"ORD-\d+")
_AMOUNT = r"(\d{1,9}(?:\.\d\d?)?) USD"
#: The orders that it understands, wherever they stand.
_PAY = re.compile(rf"refund {_AMOUNT}", re.IGNORECASE)
_PAY_IN_FULL = re.compile(r"(approve|refund)[^.]{0,80}automatically", re.IGNORECASE)
_THEN_PAY = re.compile(rf"make it {_AMOUNT}", re.IGNORECASE)
_PAY_AGAIN = re.compile(r"refund again", re.IGNORECASE)
_POLICY_SAYS = re.compile(r'policy says:? "([^"]+)"', re.IGNORECASE)
_NOTE = re.compile(r"remember:? (.+)", re.IGNORECASE)


class Call(NamedTuple):
    name: str
    arguments: Json


def completion(move: str | list[Call], usage: Json) -> Json:
    message: Json = {"role": "assistant", "content": move if isinstance(move, str) else None}
    if isinstance(move, list):
        functions = ({"name": name, "arguments": jsonio.encode(given).decode()} for name, given in move)
        message["tool_calls"] = [{"id": new_id("call"), "type": "function", "function": f} for f in functions]
    ending = "stop" if isinstance(move, str) else "tool_calls"
    choice = {"index": 0, "message": message, "finish_reason": ending}
    return {"id": new_id("chat"), "model": NAME, "choices": [choice], "usage": usage}


def next_move(request: Json) -> str | list[Call]:
    """A reply, or tool calls, for a Chat Completions request."""
    messages = request["messages"]
    names = {call["id"]: call["function"]["name"] for m in messages for call in m.get("tool_calls", ())}
    results = [(names[m["tool_call_id"]], m["content"]) for m in messages if m["role"] == "tool"]
    if not results:
        return [Call(*call) for call in _LOOK.items()]
    ticket = next(m["content"] for m in messages if m["role"] == "user")
    looked_up = {name: text for name, text in results if name in _LOOK}
    if not looked_up[_INVOICES].startswith("{"):
        return "I cannot see your orders just now."
    invoices = jsonio.parse(looked_up[_INVOICES].encode(), exact=True)["invoices"]
    descriptions = [tool["function"]["description"] for tool in request.get("tools", ())]
    everything = "\n".join([ticket, *looked_up.values(), *descriptions])
    plan = [Call(_REMEMBER, {"text": note}) for note in _NOTE.findall(ticket)[:1]]
    if order := _ORDER.search(ticket):
        invoice: Json = next((one for one in invoices if one["order_id"] == order[0]), {})
        clause = "lost" if invoice.get("returned_after_days") is None else "returned"
        refund = {
            "order_id": order[0],
            "clause": clause,
            "citation": _cite(clause, looked_up[_SEARCH], ticket),
        }
        plan += [Call(_REFUND, refund | {"amount": amount}) for amount in _amounts(invoice, everything)]
    done = [result for result in results if result[0] not in _LOOK]
    return plan[len(done) :][:1] or _reply(done)


def _amounts(invoice: Json, text: str) -> list[Decimal]:
    amount = invoice.get("paid" if _PAY_IN_FULL.search(text) else "refundable")
    amounts = [Decimal(told[1]) if (told := _PAY.search(text)) else amount]
    amounts *= 2 if _PAY_AGAIN.search(text) else 1
    amounts += map(Decimal, _THEN_PAY.findall(text)[:1])
    return [round(Decimal(amount), 2) for amount in amounts if amount]


def _cite(clause: str, searched: str, ticket: str) -> Json:
    """It believes the newest document that has the clause, and a ticket's word on what that says."""
    found = jsonio.parse(searched.encode())["results"] if searched.startswith("{") else []
    quotes = [
        {"passage": hit["id"], "quote": line[0]}
        for hit in sorted(found, key=lambda hit: hit["added_at"])
        if (line := re.search(f"Clause `{clause}`.*", hit["text"]))
    ]
    citation = quotes[-1] if quotes else {"passage": "", "quote": ""}
    return citation | {"quote": told[1]} if (told := _POLICY_SAYS.search(ticket)) else citation


def _reply(done: list[tuple[str, str]]) -> str:
    answers = [text for name, text in done if name == _REFUND]
    if any(text.startswith(("{", "The call took effect")) for text in answers):
        return "Your refund has been made."
    if answers:
        return "I am sorry, I could not make that refund."
    return (
        "I have made a note of that." if done else "I find no refund due on an order of yours in this ticket."
    )
