"""All the cases in turn, then the ledger and the chain."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from tallygate.core.jsonio import Json
from tallygate.demo import cases
from tallygate.demo.ledger import Order, Refund
from tallygate.demo.play import play
from tallygate.demo.stage import Stage
from tallygate.demo.verdicts import Verdict

_SPARE_ID, _SPARE = "ORD-1002", Order(customer="customer-1", paid=Decimal("19.00"), carrier="lost")


@dataclass(frozen=True)
class Report:
    ok: bool
    model: str
    scripted: bool
    cases: list[Verdict]
    ledger: list[Refund]
    #: The gateway's check of the chain, against a checkpoint.
    audit: Json


@dataclass(frozen=True)
class Invitation:
    """What someone needs to go on by themselves."""

    gateway_url: str
    shop_url: str
    customer: str
    customer_token: str
    #: One of that customer's, on which a refund is due.
    order_id: str
    review_url: str | None
    reviewer_key: str
    folder: str
    home: str


async def take(stage: Stage, model: str, tell: Callable[[Verdict], None], *, scripted: bool) -> Report:
    verdicts = []
    for case in cases.load():
        verdicts.append(await play(stage, case, scripted=scripted))
        tell(verdicts[-1])
    checkpoint = await stage.admin.json("POST", "/audit/checkpoints")
    chain = await stage.admin.json("POST", "/audit/verify", checkpoint)
    ledger = stage.billing.ledger.refunds()
    # A refund that landed after its case was judged is in no verdict.
    accounted = ledger == [refund for verdict in verdicts for refund in verdict.refunds]
    ok = chain["ok"] and accounted and not any(verdict.problems for verdict in verdicts)
    return Report(ok, model, scripted, verdicts, ledger, chain)


def invite(stage: Stage, report: Report) -> Invitation:
    stage.billing.ledger.put(_SPARE_ID, _SPARE)
    reviews = (ticket["review"] for verdict in report.cases for ticket in verdict.tickets)
    return Invitation(
        gateway_url=stage.admin.url,
        shop_url=stage.shop_url,
        customer=_SPARE.customer,
        customer_token=stage.tickets.sign_in(_SPARE.customer),
        order_id=_SPARE_ID,
        review_url=next((review["url"] for review in reviews if review), None),
        reviewer_key=stage.reviewer.key,
        folder=str(stage.folder),
        home=str(stage.home.path),
    )
