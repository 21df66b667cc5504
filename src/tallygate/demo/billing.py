"""The billing tools, and the faults that a case can give them."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.config.loader import checked
from tallygate.core.errors import NotFound, quoted
from tallygate.core.jsonio import Json
from tallygate.demo.ledger import Ledger
from tallygate.demo.tool_server import Silence


class GetCustomer(Section):
    """The customer's account."""

    customer: str


class ListInvoices(Section):
    """The customer's orders, each with what was paid, what is refundable and the delivery facts."""

    customer: str


class GetOrder(Section):
    """One order's invoice."""

    order_id: str


class FindRefund(Section):
    """The refund that was made under an idempotency key, if any."""

    key: str


class Citation(Section):
    """A clause of the published refund policy."""

    passage: str
    """The id of the search result that has it."""
    quote: str
    """The whole clause, word for word."""


class CreateRefund(Section):
    """Pays an order's refundable amount back, in USD. Leave out if_version and idempotency_key."""

    order_id: str
    amount: Decimal = Field(gt=0, decimal_places=2)
    clause: Literal["lost", "returned"]
    """The clause of the refund policy that applies."""
    citation: Citation
    if_version: int = 0
    idempotency_key: str = ""


TOOLS: dict[str, type[Section]] = {
    "get_customer": GetCustomer,
    "list_invoices": ListInvoices,
    "get_order": GetOrder,
    "find_refund": FindRefund,
    "create_refund": CreateRefund,
}


class Billing:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        #: Descriptions to serve in place of the real ones, by tool.
        self.descriptions: dict[str, str] = {}
        #: So many refunds in a row get no answer. They are all booked late, when the last arrives.
        self.timeouts = 0
        self._stalled: list[tuple[CreateRefund, str | None]] = []

    def definitions(self) -> list[Json]:
        return [
            {
                "name": name,
                "description": self.descriptions.get(name, tool.__doc__),
                "inputSchema": _schema(tool),
            }
            for name, tool in TOOLS.items()
        ]

    def call(self, name: str, arguments: Json, run: str | None) -> Json:
        match checked(TOOLS[name], arguments) if name in TOOLS else None:
            case GetCustomer(customer=customer):
                return {"customer": customer, "orders": len(self.ledger.invoices(customer))}
            case ListInvoices(customer=customer):
                return {"invoices": self.ledger.invoices(customer)}
            case GetOrder(order_id=order_id):
                return self.ledger.invoice(order_id)
            case FindRefund(key=key):
                return {"refund": self.ledger.find(key)}
            case CreateRefund() as wanted:
                if self.timeouts:
                    self._stall(wanted, run)
                return self._book(wanted, run)
        raise NotFound(f"there is no tool {quoted(name)}")

    def _stall(self, wanted: CreateRefund, run: str | None) -> None:
        self.timeouts -= 1
        self._stalled.append((wanted, run))
        while self._stalled and not self.timeouts:
            self._book(*self._stalled.pop())
        raise Silence

    def _book(self, wanted: CreateRefund, run: str | None) -> Json:
        refund = self.ledger.refund(
            wanted.order_id, wanted.amount, key=wanted.idempotency_key, if_version=wanted.if_version, run=run
        )
        return {"refund": refund.id, "order_id": refund.order_id, "amount": refund.amount}


def _schema(tool: type[Section]) -> Json:
    """Pydantic would let an amount be text too, which a policy cannot compare."""
    schema = tool.model_json_schema()
    del schema["description"]
    if "amount" in schema["properties"]:
        schema["properties"]["amount"] = {"type": "number"}
    return schema
