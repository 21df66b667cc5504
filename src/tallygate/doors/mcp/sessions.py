"""Sessions of the older revisions. The id holds what `initialize` settled, and a note holds what changed."""

import secrets
from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import NotFound, Refusal
from tallygate.core.jsonio import Json
from tallygate.doors.mcp.tokens import Tokens
from tallygate.store import Cached, Changes, Transaction
from tallygate.upstreams.mcp.notes import Notes, Sealer
from tallygate.upstreams.mcp.protocol import BATCHING, INPUTS

LIFETIME = 7 * clock.DAY
MAX_SUBSCRIPTIONS = 1000
MAX_URI_CHARACTERS = 4096
TOPIC = "mcp.sessions"

#: The parts of a capability that change what a server may ask.
_FEATURES = ("form", "url", "tools", "context")


class _SessionId(Struct, array_like=True):
    id: str
    capabilities: dict[str, list[str]]
    batches: bool = False


class State(Struct, frozen=True):
    ended: bool = False
    #: Until a client sets a level, it gets whatever the server sends.
    log_level: str = "debug"
    #: The server of each URI.
    subscriptions: dict[str, str] = {}


class Session(Struct, frozen=True):
    #: Empty for a client that did not call `initialize`.
    id: str = ""
    capabilities: Json = {}
    state: State = State()
    batches: bool = False


NO_SESSION = Session()


class Sessions:
    def __init__(self, changes: Changes, sealer: Sealer) -> None:
        self._database = changes.database
        self._tokens = Tokens(sealer, _SessionId, LIFETIME)
        self._notes = Notes(sealer, "client")
        self._states = Cached(changes, self._load, TOPIC)

    def begin(self, caller: Caller, server: str | None, declared: Json, version: str) -> str:
        capabilities = {
            name: [feature for feature in _FEATURES if feature in declared[name]]
            for name in INPUTS.values()
            if isinstance(declared.get(name), dict)
        }
        sealed = _SessionId(secrets.token_hex(12), capabilities, version == BATCHING)
        return self._tokens.seal(sealed, caller, server)

    async def find(self, caller: Caller, server: str | None, header: bytes | None) -> Session:
        if header is None:
            return NO_SESSION
        sealed = self._tokens.open(header, caller, server)
        if sealed is None or (state := await self._states.get((caller.tenant, sealed.id))).ended:
            raise NotFound("there is no such session", code="unknown_session", hint="initialize a new one")
        capabilities: Json = {name: {f: {} for f in found} for name, found in sealed.capabilities.items()}
        return Session(sealed.id, capabilities, state, sealed.batches)

    async def end(self, caller: Caller, session: Session) -> None:
        await self._change(caller, session, lambda _: State(ended=True))

    async def set_level(self, caller: Caller, session: Session, level: str) -> None:
        if level != session.state.log_level:
            await self._change(caller, session, lambda state: replace(state, log_level=level))

    async def subscribe(self, caller: Caller, session: Session, uri: str, server: str) -> None:
        await self._change(
            caller, session, lambda state: replace(state, subscriptions={**state.subscriptions, uri: server})
        )

    async def unsubscribe(self, caller: Caller, session: Session, uri: str) -> None:
        def without(state: State) -> State:
            return replace(state, subscriptions={u: s for u, s in state.subscriptions.items() if u != uri})

        await self._change(caller, session, without)

    async def _change(self, caller: Caller, session: Session, change: Callable[[State], State]) -> None:
        if not session.id:
            raise Refusal("this needs the header Mcp-Session-Id", hint="call initialize first")

        def write(tx: Transaction) -> None:
            state = change(self._load(tx.connection, (tx.tenant, session.id)))
            self._notes.put(tx, session.id, jsonio.encode(state), LIFETIME)
            tx.changed(TOPIC)

        await self._database.write(caller.tenant, write)
        self._states.clear()

    def _load(self, connection: Connection, key: tuple[str, str]) -> State:
        return msgspec.json.decode(self._notes.get(connection, *key) or b"{}", type=State)


def check_subscriptions(uris: list[str]) -> None:
    if len(uris) > MAX_SUBSCRIPTIONS or any(len(uri) > MAX_URI_CHARACTERS for uri in uris):
        raise Refusal(
            f"a client may subscribe to {MAX_SUBSCRIPTIONS} URIs of up to {MAX_URI_CHARACTERS} characters"
        )
