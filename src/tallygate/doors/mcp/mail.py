"""Gets a message to a request that is waiting for it, on this worker or another."""

import asyncio
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tallygate.core import clock, jsonio
from tallygate.core.errors import OverLimit, TooLarge, Unavailable
from tallygate.store import Changes, Transaction
from tallygate.upstreams.mcp.notes import Notes, Sealer

LIFETIME = 30 * clock.SECOND
#: Of one tenant, not yet collected.
MAX_WAITING = 1000
#: Of a message that a client sends to one of its own requests.
MAX_ANSWER_BYTES = 8 * 2**20
TOPIC = "mcp.mail"

#: The tenant, and then whatever tells the request from the tenant's others.
Address = tuple[str, str, int | str]
Deliver = Callable[[bytes], None]


class Mail:
    def __init__(self, changes: Changes, sealer: Sealer) -> None:
        self._database = changes.database
        self._notes = Notes(sealer, "mail")
        self._arrived = asyncio.Event()
        self.boxes: dict[Address, Deliver] = {}
        changes.on(TOPIC, self._arrived.set)

    @contextmanager
    def inbox(self, address: Address) -> Iterator[asyncio.Queue[bytes]]:
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        self.boxes[address] = queue.put_nowait
        try:
            yield queue
        finally:
            self.boxes.pop(address, None)

    async def post(self, address: Address, message: bytes) -> None:
        """Messages from one sender arrive in order. One that nobody waits for expires."""
        if deliver := self.boxes.get(address):
            return deliver(message)

        def write(tx: Transaction) -> None:
            if self._notes.count(tx) >= MAX_WAITING:
                raise OverLimit("too many messages are waiting for requests that have ended", retry_after=5)
            self._notes.put(tx, f"{_label(address)}/{clock.now_ns()}", message, LIFETIME)
            tx.changed(TOPIC)

        return await self._database.write(address[0], write)

    async def collect(self) -> None:
        """Waits until mail was posted anywhere, and delivers what is for this worker."""
        await self._arrived.wait()
        self._arrived.clear()
        try:
            await self._deliver()
        except Unavailable:
            self._arrived.set()

    async def _deliver(self) -> None:
        if not (waiting := {_label(address): address for address in self.boxes}):
            return
        tenants = {address[0] for address in waiting.values()}
        for tenant, name in await self._database.read(partial(self._notes.names, tenants=tenants)):
            if address := waiting.get(name.partition("/")[0]):
                message = await self._database.write(tenant, partial(self._take, name))
                if message is not None and (deliver := self.boxes.get(address)):
                    deliver(message)

    def _take(self, name: str, tx: Transaction) -> bytes | None:
        message = self._notes.get(tx.connection, tx.tenant, name)
        self._notes.delete(tx, name)
        return message


def checked_answer(message: bytes) -> bytes:
    if len(message) > MAX_ANSWER_BYTES:
        raise TooLarge(f"an answer to a server's question may have at most {MAX_ANSWER_BYTES >> 20} MiB")
    return message


def _label(address: Address) -> str:
    return hashlib.sha256(jsonio.encode(address)).hexdigest()
