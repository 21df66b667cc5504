"""Keeps a translated reply's signed thinking until the client comes back with its calls' results.

It cannot travel with the client: frameworks drop fields that they do not know, and a call's id is too short.
"""

from functools import partial

import msgspec
from sqlalchemy import Connection, delete, select

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.store import Database, Secrets, Transaction, Writer
from tallygate.translation import Thinking, turns_with_calls
from tallygate.upstreams.mcp.notes import Notes, Sealer
from tallygate.upstreams.mcp.tables import notes

LIFETIME = 7 * clock.DAY
#: Of one conversation, so many of the latest turns with calls get their thinking back.
MAX_TURNS = 1000

_KIND = "thinking"
_decode = msgspec.json.Decoder(Thinking).decode


class Thoughts(Notes):
    def __init__(self, database: Database, writer: Writer, secrets: Secrets) -> None:
        super().__init__(Sealer(secrets), _KIND)
        self._database = database
        self._writer = writer
        self._secrets = secrets

    async def keep(self, caller: Caller, model: str, call_id: str, thinking: Thinking) -> None:
        name, value = self._name(caller, model, call_id), jsonio.encode(thinking)
        await self._writer.submit(caller.tenant, lambda tx: self.put(tx, name, value, LIFETIME))

    async def restore(self, caller: Caller, translated: Json) -> None:
        latest = list(turns_with_calls(translated).items())[-MAX_TURNS:]
        if turns := {self._name(caller, translated["model"], call_id): turn for call_id, turn in latest}:
            kept = await self._database.read(partial(self._find, tenant=caller.tenant, names=list(turns)))
            for name, thinking in kept.items():
                thinking.restore(turns[name])

    def _find(self, connection: Connection, tenant: str, names: list[str]) -> dict[str, Thinking]:
        query = select(notes.c.name, notes.c.value).where(*self._live([tenant]), notes.c.name.in_(names))
        opened = ((n, self._sealer.open(box, _KIND, tenant, n)) for n, box in connection.execute(query))
        return {name: _decode(value) for name, value in opened if value}

    def _name(self, caller: Caller, model: str, call_id: str) -> str:
        """Only the same user gets it back, and only for the same route. `erase` goes by the first part."""
        fingerprint = partial(self._secrets.fingerprint, caller.tenant)
        return f"{fingerprint((caller.user or '').encode())}/{fingerprint(jsonio.encode((model, call_id)))}"


def erase(tx: Transaction, person: str) -> int:
    theirs = (notes.c.tenant == tx.tenant, notes.c.kind == _KIND, notes.c.name.startswith(f"{person}/"))
    return tx.connection.execute(delete(notes).where(*theirs)).rowcount
