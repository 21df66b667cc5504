"""The demo: SupportPilot's cases in turn in one shop, then its ledger and its chain."""

import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import cast

from tallygate import demo
from tallygate.assurance import runner, suites
from tallygate.assurance.cases import Case
from tallygate.assurance.play import play
from tallygate.assurance.routes import RealModel
from tallygate.assurance.shop import Shop
from tallygate.assurance.stage import Stage, staged
from tallygate.assurance.verdicts import Verdict
from tallygate.console.people import Invited, Role
from tallygate.console.sessions import Sessions
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.jsonio import Json
from tallygate.demo import model
from tallygate.demo.ledger import Order, Refund

TENANT = "shop"

_AFTERWARDS = Path(__file__).with_name("afterwards.yaml")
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
    #: Signs one browser in as the operator.
    console_url: str
    shop_url: str
    customer: str
    customer_token: str
    #: One of that customer's, on which a refund is due.
    order_id: str
    review_url: str | None
    reviewer_key: str
    folder: str
    home: str


@dataclass(frozen=True)
class Tour:
    stage: Stage
    shop: Shop
    cases: list[Case]
    afterwards: list[Case]
    started: int

    async def take(self, tell: Callable[[Verdict], None]) -> Report:
        stage, world, verdicts = self.stage, self.stage.worlds[TENANT], []
        for case in self.cases:
            verdicts.append(await play(stage, world, case))
            tell(verdicts[-1])
        admin = stage.client(world.values["admin"]["key"])
        chain = await admin.json("POST", "/audit/verify", await admin.json("POST", "/audit/checkpoints"))
        ledger = self.shop.billing.ledger.refunds()
        # A refund that landed after its case was judged is in no verdict.
        accounted = ledger == [refund for verdict in verdicts for refund in verdict.refunds]
        ok = chain["ok"] and accounted and not any(verdict.problems for verdict in verdicts)
        route = stage.real.route if stage.real else model.NAME
        return Report(ok, route, stage.real is None, verdicts, ledger, chain)

    async def leave_work(self, report: Report) -> None:
        """Gives the console's pages something to do. None of it touches the ledger."""
        stage, world = self.stage, self.stage.worlds[TENANT]
        later = [await play(stage, world, case) for case in self.afterwards]
        evaluator = stage.client(world.values["evaluator"]["key"])
        rounds = {"receipts": (self.afterwards, later), "supportpilot": (self.cases, report.cases)}
        for dataset, (cases, verdicts) in rounds.items():
            results = runner.report(cases, verdicts, stage.real, self.started).as_submission(dataset)
            await evaluator.json("POST", "/evals/runs", results.model_dump(mode="json"))

    def invite(self, report: Report) -> Invitation:
        stage, world = self.stage, self.stage.worlds[TENANT]
        self.shop.billing.ledger.put(_SPARE_ID, _SPARE)
        reviews = (ticket["review"] for verdict in report.cases for ticket in verdict.tickets)
        sessions, operator = Sessions(stage.installation.secrets), Invited(TENANT, (Role.OPERATOR,))
        return Invitation(
            gateway_url=stage.url,
            console_url=sessions.invite(stage.installation.database, COMMAND_LINE, operator, stage.url).url,
            shop_url=world.url,
            customer=_SPARE.customer,
            customer_token=self.shop.tickets.sign_in(_SPARE.customer),
            order_id=_SPARE_ID,
            review_url=next((review["url"] for review in reviews if review), None),
            reviewer_key=world.values["reviewer"]["key"],
            folder=str(stage.folder),
            home=str(stage.home.path),
        )


@asynccontextmanager
async def touring(real: RealModel | None) -> AsyncIterator[Tour]:
    cases, afterwards = suites.load([suites.SUPPORTPILOT_CASES]), suites.load([_AFTERWARDS])
    with_mail = cases[0].model_copy(update={"initial_state": afterwards[0].initial_state})
    async with staged({TENANT: with_mail}, real) as stage:
        shutil.copytree(demo.SUPPORTPILOT, stage.folder / "supportpilot", copy_function=shutil.copyfile)
        yield Tour(stage, cast(Shop, stage.worlds[TENANT].shop), cases, afterwards, clock.now())
