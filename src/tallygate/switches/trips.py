"""Sets the switches that a tenant has tied to its alerts. It does not wait for a webhook."""

from functools import partial

from sqlalchemy import select, true, update

from tallygate.alerts import Alert, raise_alert
from tallygate.alerts.outbox import TOPIC
from tallygate.alerts.tables import alerts
from tallygate.config.watches import Trip
from tallygate.core import wildcards
from tallygate.core.callers import GATEWAY
from tallygate.core.errors import Refusal
from tallygate.identity import tenants
from tallygate.store import Changes, Transaction
from tallygate.switches import records

NOT_TRIPPED = "switch.not_tripped"
_AT_ONCE = 500
_WAITING = alerts.c.may_trip == true()


class Trips:
    def __init__(self, changes: Changes, resolve: records.Resolve) -> None:
        self._database = changes.database
        self._resolve = resolve
        self._raised = self._seen = 0
        changes.on(TOPIC, self._note)

    async def round(self) -> None:
        """Costs nothing until an alert is raised. A round that fails is made again."""
        if (raised := self._raised) == self._seen:
            return
        query = select(alerts.c.tenant).where(_WAITING).distinct()
        while waiting := await self._database.read(lambda connection: connection.scalars(query).all()):
            for tenant in waiting:
                await self._database.write(tenant, partial(_trip_all, self._resolve))
        self._seen = raised

    def _note(self) -> None:
        self._raised += 1


def _trip_all(resolve: records.Resolve, tx: Transaction) -> None:
    query = select(alerts).where(alerts.c.tenant == tx.tenant, _WAITING).order_by(alerts.c.id)
    raised = [Alert.from_row(row) for row in tx.connection.execute(query.limit(_AT_ONCE))]
    done = update(alerts).where(alerts.c.id.in_([alert.id for alert in raised]))
    tx.connection.execute(done.values(may_trip=None))
    tenant = tenants.find(tx.connection, tx.tenant)
    for trip in tenant.settings.alerts.trips if tenant else ():
        for alert in raised:
            if alert.kind != NOT_TRIPPED and wildcards.best_match([trip.alert], alert.kind) is not None:
                try:
                    _trip(tx, resolve, trip, alert)
                except Refusal as refusal:
                    message = f"{alert.kind} did not stop a {trip.stop}: {refusal.message}"
                    raise_alert(
                        tx, NOT_TRIPPED, message, occasion=f"{alert.kind}/{trip.stop}/{alert.time[:13]}"
                    )


def _trip(tx: Transaction, resolve: records.Resolve, trip: Trip, alert: Alert) -> None:
    target = resolve(tx, trip.stop, trip.target) or alert.about.get(trip.stop, "")
    if trip.stop.has_target and not target:
        raise Refusal("the alert is not about one")
    if (trip.stop, target) not in records.read(tx.connection, tx.tenant):
        records.stop(tx, GATEWAY, trip.stop, target, f"tripped by {alert.kind} ({alert.id})")
