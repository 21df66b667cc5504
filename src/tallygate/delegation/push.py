"""Tells a task's owner of each new state.

A notice holds ids and a state, and none of the agent's words. Those are got with `GetTask`, where the
credential is checked, the guard applies and the run is labelled.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, delete, select

from tallygate import audit
from tallygate.alerts import webhook
from tallygate.alerts.courier import Outbox
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock, jsonio
from tallygate.core.callers import GATEWAY, Caller
from tallygate.core.errors import Conflict, Forbidden, NotFound, Refusal
from tallygate.delegation import tasks
from tallygate.delegation.tables import listeners, notices
from tallygate.delegation.tasks import Shelf, Task
from tallygate.egress import Egress, Reach
from tallygate.flow import allowing
from tallygate.flow.values import canonical
from tallygate.identity import Tenants
from tallygate.store import Database, Payloads, Transaction
from tallygate.store.tables import payloads
from tallygate.upstreams.a2a.protocol import TOKEN_HEADER, PushConfig
from tallygate.upstreams.credentials.signer import Signer, digest

OUTBOX = Outbox("push notice", notices, tasks.NOTICES)
#: Changes when a task gets a listener that has to be polled for.
POLLED = "a2a listeners"
MAX_LISTENERS = 10
SIGNATURE_SECONDS = 300


def vet(caller: Caller, settings: TenantSettings, config: PushConfig) -> None:
    """A URL can carry data, and a model may have read a run's token."""
    _reach(settings).check_url(config.url)
    if caller.holds_run_token and not allowing.covers(settings.flow.allow, canonical(config.url, "url")):
        raise Forbidden(
            "a run's token can name only a push URL that 'flow.allow' covers", code="push_not_allowed"
        )


@dataclass(frozen=True)
class Listeners:
    payloads: Payloads

    def add(
        self, shelf: Shelf, task: Task, config: PushConfig, tx: Transaction, *, polled: bool = False
    ) -> PushConfig:
        """It takes the place of one with the same id, which by default is the task's."""
        config = msgspec.structs.replace(config, id=config.id or task.id, task_id=task.id)
        _forget(tx, task, config.id)
        if len(self.of(tx.connection, task)) >= MAX_LISTENERS:
            raise Conflict(f"a task can have at most {MAX_LISTENERS} push configs", code="too_many_listeners")
        payload = self.payloads.put(tx, jsonio.encode(config), days=shelf.keep_days, person=task.person)
        tx.insert(listeners, [(task.id, config.id, tx.tenant, payload, polled)])
        audit.record(tx, shelf.caller.actor, "a2a.listen", resource=task.id, run=shelf.caller.run)
        if polled:
            tx.changed(POLLED)
        return config

    def of(self, connection: Connection, task: Task) -> list[PushConfig]:
        ids = connection.scalars(select(listeners.c.payload).filter_by(task=task.id)).all()
        found = self.payloads.get_many(connection, task.tenant, ids).values()
        return sorted((msgspec.json.decode(one, type=PushConfig) for one in found), key=lambda one: one.id)

    def named(self, connection: Connection, task: Task, name: str) -> PushConfig:
        for config in self.of(connection, task):
            if config.id == name:
                return config
        raise NotFound("that task has no such push config", code="task_not_found")

    def remove(self, caller: Caller, task: Task, name: str, tx: Transaction) -> None:
        _forget(tx, task, name)
        audit.record(tx, caller.actor, "a2a.unlisten", resource=task.id, run=caller.run)


@dataclass(frozen=True)
class Sender:
    database: Database
    listeners: Listeners
    tenants: Tenants
    egress: Egress
    signer: Signer
    issuer: Callable[[], Awaitable[str]]

    async def send(self, notice: Row[Any]) -> None:
        """Raises a refusal if it is to be tried again."""
        found = await self.database.read(partial(self._addressed, notice))
        if found is None:
            return
        task, config = found
        status = task._replace(state=notice.state, updated_at=notice.time).status
        body = jsonio.encode(
            {"statusUpdate": {"taskId": task.id, "contextId": task.context, "status": status}}
        )
        try:
            reach = _reach((await self.tenants.active(task.tenant)).settings)
            headers = await self._headers(notice, config, body)
            await webhook.post(self.egress, config.url, reach, body, headers)
        except Refusal as refusal:
            await self._record(notice, "failed", refusal.code)
            raise
        await self._record(notice, "ok")

    def _addressed(self, notice: Row[Any], connection: Connection) -> tuple[Task, PushConfig] | None:
        task = tasks.find(connection, notice.task)
        configs = self.listeners.of(connection, task) if task else []
        return next(((task, config) for config in configs if task and config.id == notice.listener), None)

    async def _headers(self, notice: Row[Any], config: PushConfig, body: bytes) -> dict[str, str]:
        now = clock.now() // clock.SECOND
        claims = {
            "iss": await self.issuer(),
            "aud": config.url,
            "jti": notice.id,
            "iat": now,
            "exp": now + SIGNATURE_SECONDS,
            "tenant": notice.tenant,
            "task": notice.task,
            "body": digest(body),
        }
        signature = self.signer.jws("a2a-push+jwt", jsonio.encode(claims))
        headers = {"webhook-id": notice.id, "webhook-timestamp": str(now), "tallygate-signature": signature}
        if config.token:
            headers[TOKEN_HEADER] = config.token
        if (auth := config.authentication) and auth.credentials:
            headers["authorization"] = f"{auth.scheme} {auth.credentials}"
        return headers

    async def _record(self, notice: Row[Any], outcome: str, *reasons: str) -> None:
        def write(tx: Transaction) -> None:
            detail = {"notice": notice.id, "state": notice.state}
            audit.record(
                tx, GATEWAY, "a2a.push", outcome, resource=notice.task, reasons=reasons, detail=detail
            )

        await self.database.write(notice.tenant, write)


def _reach(settings: TenantSettings) -> Reach:
    return Reach(networks=tuple(settings.allow_networks))


def _forget(tx: Transaction, task: Task, name: str) -> None:
    theirs = select(listeners.c.payload).filter_by(task=task.id, name=name)
    tx.connection.execute(delete(payloads).where(payloads.c.id.in_(theirs)))
    tx.connection.execute(delete(listeners).filter_by(task=task.id, name=name))
