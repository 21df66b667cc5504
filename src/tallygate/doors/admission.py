"""Finds out who is calling. Every route, of a door or of the API, starts here."""

from collections.abc import Awaitable, Callable, Mapping
from urllib.parse import quote

from tallygate.audit import Refusals
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.core.errors import Forbidden, Refusal
from tallygate.identity import Authenticator, Rejected, Tenants
from tallygate.runs import Runs
from tallygate.switches import Kind, Switchboard

METADATA_PATH = "/.well-known/oauth-protected-resource"


class Admission:
    def __init__(
        self,
        authenticator: Authenticator,
        runs: Runs,
        tenants: Tenants,
        switches: Switchboard,
        refusals: Refusals,
        public_url: Callable[[], Awaitable[str]],
    ) -> None:
        self.runs = runs
        self._authenticator = authenticator
        self._tenants = tenants
        self._switches = switches
        self._refusals = refusals
        self._public_url = public_url

    async def admit(self, headers: Mapping[bytes, bytes], scope: Scope) -> Caller:
        """Raises a refusal, already recorded, unless the request's credential is good and has `scope`."""
        try:
            caller = await self._authenticator.authenticate(_credential(headers))
        except Rejected as rejected:
            await self._refusals.record(rejected.tenant, rejected.actor, "auth", rejected.code)
            raise
        try:
            if scope not in caller.scopes:
                raise Forbidden(f"this credential does not have the scope '{scope}'", code="missing_scope")
            if caller.tenant != SYSTEM:
                await self._tenants.active(caller.tenant)
            (await self._switches.of(caller.tenant)).check(Kind.KEY, caller.key or "")
            user, agent = headers.get(b"x-tallygate-user"), headers.get(b"x-tallygate-agent")
            if user or agent:
                caller = await self._authenticator.authenticate(
                    _credential(headers), _text(user), _text(agent)
                )
            if run := _text(headers.get(b"x-tallygate-run")):
                caller = await self.runs.named(caller, run)
            elif session := _text(headers.get(b"x-claude-code-session-id") or headers.get(b"session-id")):
                caller = await self.runs.in_session(caller, session, may_begin=scope is Scope.GATEWAY)
        except Refusal as refusal:
            await self._refusals.record(caller.tenant, caller.actor, "auth", refusal.code)
            raise
        return caller

    async def join(self, caller: Caller, meta: object) -> Caller:
        """Finds the run of an MCP call from its `_meta`. An unknown or ambiguous one leaves it with none."""
        if caller.run is not None or not isinstance(meta, dict):
            return caller
        if isinstance(session := meta.get("sessionId"), str):
            caller = await self.runs.in_session(caller, session, may_begin=False)
        if isinstance(call_id := meta.get("claudecode/toolUseId") or meta.get("callId"), str):
            caller = await self.runs.continuing(caller, call_id)
        return caller

    async def challenge(self, path: str, query: bytes = b"") -> str:
        """The WWW-Authenticate value for a 401 from the hub."""
        return f'Bearer resource_metadata="{await self._public_url()}{METADATA_PATH}{quote(path)}"'


def _credential(headers: Mapping[bytes, bytes]) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    token = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
    if not token:
        raise Rejected("no API key was sent: use the header 'Authorization: Bearer KEY'")
    return token


def _text(value: bytes | None) -> str | None:
    return value.decode(errors="replace") if value else None
