"""Finds out who is calling. Every route, of a door or of the API, starts here."""

from collections.abc import Mapping

from tallygate.audit import Refusals
from tallygate.core.callers import SYSTEM, Caller, Scope
from tallygate.core.errors import Forbidden, Refusal
from tallygate.identity import Authenticator, Rejected, Tenants
from tallygate.switches import Kind, Switchboard


class Admission:
    def __init__(
        self, authenticator: Authenticator, tenants: Tenants, switches: Switchboard, refusals: Refusals
    ) -> None:
        self._authenticator = authenticator
        self._tenants = tenants
        self._switches = switches
        self._refusals = refusals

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
        except Refusal as refusal:
            await self._refusals.record(caller.tenant, caller.actor, "auth", refusal.code)
            raise
        return caller


def _credential(headers: Mapping[bytes, bytes]) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    token = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
    if not token:
        raise Rejected("no API key was sent: use the header 'Authorization: Bearer KEY'")
    return token


def _text(value: bytes | None) -> str | None:
    return value.decode(errors="replace") if value else None
