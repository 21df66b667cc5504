"""Takes a remote agent's news of a task. Only its state is kept, and each callback counts once."""

import hmac
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

import msgspec
from sqlalchemy import func, select

from tallygate import audit
from tallygate.alerts import webhook
from tallygate.core import clock, jsonio
from tallygate.core.callers import ANONYMOUS, SYSTEM, Actor
from tallygate.core.errors import Conflict, Refusal, Unauthenticated
from tallygate.core.jsonio import Json
from tallygate.delegation import tasks
from tallygate.delegation.peers import Peers
from tallygate.delegation.remotes import SERVER, Remote
from tallygate.delegation.tables import receipts
from tallygate.delegation.tasks import Task
from tallygate.store import Database, Secrets, Transaction, Writer
from tallygate.upstreams.a2a import protocol
from tallygate.upstreams.a2a.protocol import TOKEN_HEADER, Event

PATH = "/a2a/callbacks/{task}"
ACTION = "a2a.callback"
MAX_CALLBACKS = 100_000
#: How far a signed callback's time may be from the gateway's.
TOLERANCE_SECONDS = 300


@dataclass(frozen=True)
class Callbacks:
    peers: Peers
    database: Database
    writer: Writer
    refusals: audit.Refusals
    secrets: Secrets
    public_url: Callable[[], Awaitable[str]]

    async def config(self, task: Task) -> Json:
        """What the agent is given, in place of the owner's own push config. It opens this task alone."""
        url = await self.public_url() + PATH.format(task=task.id)
        return {"id": task.id, "url": url, "token": self.token(task.id)}

    def token(self, task_id: str) -> str:
        return self.secrets.digest("a2a callbacks", task_id.encode()).hex()

    async def receive(
        self, task_id: str, headers: Mapping[bytes, bytes], read: Callable[[], Awaitable[bytes]]
    ) -> None:
        """Raises a refusal, already recorded. Nothing is read for a sender without the task's token."""
        tenant, actor, known = SYSTEM, ANONYMOUS, None
        try:
            task, remote = await self._authenticate(task_id, headers)
            tenant, actor, known = task.tenant, Actor("service", f"{SERVER}/{remote.name}"), task.id
            body = await read()
            secret = remote.spec.callback_secret
            signed_id = _signed_id(secret, headers, body) if secret else None
            event = _event(body)
            # By its meaning, so that spacing or an unknown member does not make an old one new.
            mark = self.secrets.fingerprint(tenant, signed_id or jsonio.canonical(event))
            if refusal := await self.writer.submit(tenant, partial(_take, actor, task.id, event, mark)):
                raise refusal
        except Refusal as refusal:
            await self.refusals.record(tenant, actor, ACTION, refusal.code, resource=known)
            raise

    async def _authenticate(self, task_id: str, headers: Mapping[bytes, bytes]) -> tuple[Task, Remote]:
        if hmac.compare_digest(headers.get(TOKEN_HEADER.encode(), b""), self.token(task_id).encode()):
            task = await self.database.read(partial(tasks.find, task_id=task_id))
            if task and (remote := await self.peers.remote(task.tenant, task.agent)):
                return task, remote
        raise Unauthenticated("this is not that task's notification token", code="invalid_callback")


def _signed_id(secret: str, headers: Mapping[bytes, bytes], body: bytes) -> bytes:
    name, time = (
        headers.get(header, b"").decode("latin-1") for header in (b"webhook-id", b"webhook-timestamp")
    )
    expected = webhook.signature(secret, name, time, body).encode()
    if not any(hmac.compare_digest(one, expected) for one in headers.get(b"webhook-signature", b"").split()):
        raise Unauthenticated("the callback's signature is not valid", code="invalid_callback")
    if (
        not (time.isdecimal() and len(time) < 12)
        or abs(int(time) - clock.now() // clock.SECOND) > TOLERANCE_SECONDS
    ):
        raise Unauthenticated("the callback's timestamp is too far from now", code="stale_callback")
    return name.encode()


def _event(body: bytes) -> Event:
    try:
        return protocol.read(jsonio.parse(body), Event)
    except msgspec.ValidationError:
        raise Refusal("the callback is not an A2A event", code="invalid_callback") from None


def _take(actor: Actor, task_id: str, event: Event, mark: str, tx: Transaction) -> Refusal | None:
    task, (their_task, their_context) = tasks.find(tx.connection, task_id), event.ids
    if task is None or task.their_task not in ("", their_task):
        return Refusal("the callback is about another task", code="invalid_callback")
    if tx.connection.scalar(select(receipts.c.task).filter_by(task=task_id, digest=mark)):
        return Conflict("this callback has been received before", code="callback_replayed")
    if (
        tx.connection.execute(select(func.count()).where(receipts.c.task == task_id)).scalar_one()
        >= MAX_CALLBACKS
    ):
        return Conflict(f"this task has had {MAX_CALLBACKS:,} callbacks", code="too_many_callbacks")
    tx.insert(receipts, [(task_id, mark, tx.tenant)])
    state = event.status.state.value if event.status else task.state
    tasks.advance(task._replace(their_task=their_task, their_context=their_context, state=state), tx)
    audit.record(tx, actor, ACTION, resource=task_id, run=task.run, detail={"state": state})
    return None
