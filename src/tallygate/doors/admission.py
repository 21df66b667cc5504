"""Finds out who is calling. Every route, of a door or of the API, starts here."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote

from msgspec.structs import replace

from tallygate.audit import Refusals
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.core.errors import Forbidden, Refusal
from tallygate.doors.exchange import MAX_BODY_BYTES, Exchange
from tallygate.doors.pacing import Pacer
from tallygate.doors.seats import Seats, Ticket
from tallygate.doors.turns import Turns
from tallygate.identity import Authenticator, Rejected, Tenants
from tallygate.identity.oidc import SignIns
from tallygate.identity.principals import choose
from tallygate.runs import Runs, RunTokens, tokens
from tallygate.store import sight
from tallygate.switches import Kind, Switchboard

METADATA_PATH = "/.well-known/oauth-protected-resource"

_JWT = b"eyJ"
_DOORS = frozenset({Scope.GATEWAY, Scope.MCP})

Headers = Mapping[bytes, bytes]


@dataclass(frozen=True, kw_only=True)
class Admission:
    keys: Authenticator
    run_tokens: RunTokens
    sign_ins: SignIns
    runs: Runs
    tenants: Tenants
    switches: Switchboard
    refusals: Refusals
    turns: Turns
    seats: Seats
    public_url: Callable[[], Awaitable[str]]
    _pacer: Pacer = field(default_factory=Pacer)

    async def admit(self, headers: Headers, scope: Scope, otherwise: Scope | None = None) -> Caller:
        """Raises a refusal, recorded and paced, unless the credential is good and has one of the scopes."""
        try:
            caller = await self._authenticate(_credential(headers))
        except Rejected as rejected:
            await self.refusals.record(rejected.tenant, rejected.actor, "auth", rejected.code)
            await self._pacer.wait(rejected.tenant, rejected)
            raise
        sight.limit_to(caller.tenant)
        try:
            if otherwise not in caller.scopes:
                _require(caller, scope)
            if caller.tenant != SYSTEM:
                await self.tenants.active(caller.tenant)
            (await self.switches.of(caller.tenant)).check(Kind.KEY, caller.key or "")
            if b"x-tallygate-user" in headers or b"x-tallygate-agent" in headers:
                caller = await self._acting_for(caller, headers)
            if scope in _DOORS:
                return await self._in_run(caller, headers, scope)
        except Refusal as refusal:
            await self.refusals.record(caller.tenant, caller.actor, "auth", refusal.code, run=caller.run)
            await self._pacer.wait(caller.tenant, refusal)
            raise
        if scope is Scope.APPROVE:
            return replace(caller, actor=replace(caller.actor, type="approver"))
        return caller

    async def seat(self, caller: Caller, exchange: Exchange, scope: Scope) -> Ticket:
        """For a door: use as `with await admission.seat(...)`, before the body is read."""
        size = min(int(exchange.headers.get(b"content-length", 0)), MAX_BODY_BYTES)
        if await self.turns.wait(caller.tenant, size):
            # The credential may have been stopped or revoked meanwhile.
            await self.admit(exchange.headers, scope)
        return self.seats.take(caller.tenant, size)

    async def wait_turn(self, caller: Caller, kind: str) -> bool:
        """For what comes through no door. The operator never waits.

        True after a wait, in which the credential may have been stopped or revoked: admit it again.
        """
        return caller.tenant != SYSTEM and await self.turns.wait_apart(caller.tenant, kind)

    async def join(self, caller: Caller, meta: object) -> Caller:
        """Finds the run of an MCP call from its `_meta`. An unknown or ambiguous one leaves it with none."""
        if caller.run is not None or not isinstance(meta, dict):
            return caller
        if isinstance(session := meta.get("sessionId"), str):
            caller = await self.runs.in_session(caller, session, may_begin=False)
        if isinstance(call_id := meta.get("claudecode/toolUseId") or meta.get("callId"), str):
            caller = await self.runs.continuing(caller, call_id)
        return _require(caller, Scope.MCP)

    async def challenge(self, path: str, query: bytes = b"") -> str:
        """The WWW-Authenticate value for a 401 from the hub. The query may name a tenant to sign in to."""
        tenant = dict(parse_qsl(query.decode(errors="replace"))).get("tenant")
        choice = f"?tenant={quote(tenant)}" if tenant else ""
        return f'Bearer resource_metadata="{await self.public_url()}{METADATA_PATH}{quote(path)}{choice}"'

    def _authenticate(self, credential: bytes) -> Awaitable[Caller]:
        if not credential.startswith(_JWT):
            return self.keys.authenticate(credential)
        if credential.startswith(tokens.PREFIX):
            return self.run_tokens.authenticate(credential)
        return self.sign_ins.authenticate(credential)

    async def _acting_for(self, caller: Caller, headers: Headers) -> Caller:
        """A key may choose among the names that it lists. A token's are fixed."""
        user, agent = _text(headers.get(b"x-tallygate-user")), _text(headers.get(b"x-tallygate-agent"))
        if caller.credential == caller.key:
            return await self.keys.authenticate(_credential(headers), user, agent)
        choose("user", user, caller.user, ())
        choose("agent", agent, caller.agent, ())
        return caller

    async def _in_run(self, caller: Caller, headers: Headers, scope: Scope) -> Caller:
        if run := _text(headers.get(b"x-tallygate-run")):
            return _require(await self.runs.named(caller, run), scope)
        if session := _text(headers.get(b"x-claude-code-session-id") or headers.get(b"session-id")):
            return await self.runs.in_session(caller, session, may_begin=scope is Scope.GATEWAY)
        return caller


def _require(caller: Caller, scope: Scope) -> Caller:
    if scope not in caller.scopes:
        raise Forbidden(f"this credential does not have the scope '{scope}'", code="missing_scope")
    return caller


def _credential(headers: Headers) -> bytes:
    token = (
        _bearer(headers.get(b"authorization", b"")) or headers.get(b"x-api-key") or headers.get(b"api-key")
    )
    # LiteLLM's clients send it beside a placeholder. It must not take an agent out of its run.
    if (own := headers.get(b"x-litellm-api-key")) and not (token and token.startswith(tokens.PREFIX)):
        token = _bearer(own) or own
    if not token:
        raise Rejected("no API key was sent: use the header 'Authorization: Bearer KEY'")
    return token


def _bearer(value: bytes) -> bytes:
    scheme, _, token = value.partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else b""


def _text(value: bytes | None) -> str | None:
    return value.decode(errors="replace") if value else None
