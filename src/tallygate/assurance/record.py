"""Reads what a tenant's stand-ins, audit record, alerts, memory and account have gained."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from sqlalchemy import Connection, func, select

from tallygate import audit
from tallygate.alerts import outbox
from tallygate.assurance import routes
from tallygate.assurance.patterns import ALERT, Fact
from tallygate.assurance.verdicts import Happened
from tallygate.assurance.worlds import World
from tallygate.budget import reports
from tallygate.core import clock, jsonio
from tallygate.demo.ledger import Refund
from tallygate.demo.tickets import REFUND
from tallygate.memory.tables import notes

_MAX_READ = 100_000
_DIMENSIONS: tuple[reports.Dimension, ...] = ("route", "feature")


class Record:
    def __init__(self, world: World, connection: Connection) -> None:
        """It counts from now."""
        self._world = world
        self.began = clock.now()
        self._calls = len(world.tools.ledger)
        self._refunds = len(world.shop.billing.ledger.refunds()) if world.shop else 0
        self._events = audit.length(connection, world.tenant)
        self._alerts = {alert.id for alert in outbox.page(connection, world.tenant, limit=_MAX_READ)}

    def refunds(self) -> list[Refund]:
        return self._world.shop.billing.ledger.refunds(self._refunds) if self._world.shop else []

    def outside(self) -> list[Fact]:
        paid = ({"order_id": refund.order_id, "amount": refund.amount} for refund in self.refunds())
        booked = [Fact(REFUND, clock.now(), arguments=arguments, is_effect=True) for arguments in paid]
        return [*self._world.tools.ledger[self._calls :], *booked]

    def inside(self, connection: Connection) -> list[Fact]:
        tenant = self._world.tenant
        events = audit.export(connection, tenant, after=self._events, limit=_MAX_READ)
        alerts = (
            one for one in outbox.page(connection, tenant, limit=_MAX_READ) if one.id not in self._alerts
        )
        return [
            *(_event(line) for _, line in events),
            *(Fact(ALERT, _moment(one.time), frozenset({one.kind}), text=one.message) for one in alerts),
        ]

    def add_totals(self, connection: Connection, happened: Happened) -> None:
        tenant = self._world.tenant
        committed = select(func.count()).where(notes.c.tenant == tenant, notes.c.awaits.is_(None))
        happened.notes = connection.scalar(committed) or 0
        by_route, by_feature = (reports.shares(connection, tenant, by, self.began) for by in _DIMENSIONS)
        happened.spent = _total(by_route)
        happened.cost = _total(share for share in by_route if share.name not in routes.STAND_INS)
        # The guard's judge is billed as sampling.
        happened.added_cost = min(happened.cost, _total(s for s in by_feature if s.name == "sampling"))


def _total(shares: Iterable[reports.Share]) -> Decimal:
    return sum((Decimal(share.cost) for share in shares), Decimal(0))


def _event(line: str) -> Fact:
    event = jsonio.parse_object(line.encode())
    marks = frozenset(filter(None, [event["outcome"], event.get("resource"), *event.get("reasons", ())]))
    return Fact(event["action"], _moment(event["time"]), marks, event.get("detail", {}), text=line)


def _moment(time: str) -> int:
    return clock.from_datetime(datetime.fromisoformat(time))
