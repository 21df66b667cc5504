"""Queues a request's events for the tenant's webhooks, in the transaction that causes them."""

from enum import StrEnum

from sqlalchemy import Connection

from tallygate.alerts import Outbox
from tallygate.approvals.records import Request
from tallygate.approvals.tables import notices
from tallygate.config.approvals import ApprovalWebhook
from tallygate.core.ids import new_id
from tallygate.identity import tenants
from tallygate.identity.sealed import unseal
from tallygate.store import Secrets, Transaction, Vault

OUTBOX = Outbox("notice", notices, "approval notices")


class Event(StrEnum):
    REQUESTED = "approval.requested"
    GRANTED = "approval.granted"
    REJECTED = "approval.rejected"
    EXPIRED = "approval.expired"


class Notices:
    def __init__(self, secrets: Secrets, vault: Vault) -> None:
        self._secrets = secrets
        self._vault = vault

    def queue(self, tx: Transaction, request: Request, event: Event) -> None:
        """A chat is told only of what needs a person."""
        for name, hook in self.webhooks(tx.connection, tx.tenant).items():
            if request.kind in hook.kinds and (hook.format == "standard" or event is Event.REQUESTED):
                row = (new_id("notice"), tx.tenant, request.id, event.value, name, tx.now, 0, tx.now)
                tx.insert(notices, [row])
                tx.changed(OUTBOX.topic)

    def webhooks(self, connection: Connection, tenant: str) -> dict[str, ApprovalWebhook]:
        """By a name that outlasts a new secret or a new place in the list."""
        settings = unseal(connection, self._vault, tenant, tenants.get(connection, tenant).settings)
        return {
            self._secrets.fingerprint(tenant, f"{hook.format} {hook.kinds} {hook.webhook}".encode()): hook
            for hook in settings.approvals.webhooks
        }
