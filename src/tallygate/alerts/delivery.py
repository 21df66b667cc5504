"""Sends alerts to the log and to the deployment's webhook."""

from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Row

from tallygate.alerts import webhook
from tallygate.alerts.courier import Courier, Outbox, log
from tallygate.alerts.outbox import TOPIC, Alert
from tallygate.alerts.tables import alerts
from tallygate.config import Deployment
from tallygate.core import jsonio
from tallygate.egress import ANYWHERE, Egress
from tallygate.store import Changes


def alert_courier(
    changes: Changes, egress: Egress, deployment: Callable[[], Awaitable[Deployment]]
) -> Courier:
    async def send(row: Row[Any]) -> None:
        alert = Alert.from_row(row)
        if row.attempts == 0:
            log.warning("alert %s for %s: %s", alert.kind, alert.tenant, alert.message)
        if target := (await deployment()).alerts:
            body = jsonio.encode({"type": alert.kind, "timestamp": alert.time, "data": alert})
            headers = webhook.signed(target.secret, alert.id, body)
            await webhook.post(egress, target.webhook, ANYWHERE, body, headers)

    return Courier(changes, Outbox("alert", alerts, TOPIC), send)
