"""Guards what a server returned, and works out the labels that it brings to the run."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from msgspec import Raw

from tallygate.actions.action import Outcome, parsed
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import jsonio, results
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, TooLarge
from tallygate.core.jsonio import Json
from tallygate.flow import Flow, Observation, projection
from tallygate.guard import Guard
from tallygate.store import Transaction
from tallygate.upstreams.mcp import Result, RpcError

#: A larger result is scanned on a thread, so that other requests go on meanwhile.
_SCANNED_IN_PLACE_BYTES = 256 * 2**10


class Origin(NamedTuple):
    caller: Caller
    settings: TenantSettings
    #: A name that the gateway knows, such as `SERVER/TOOL`.
    name: str
    contract: Contract | None = None
    arguments: Json = {}  # noqa: RUF012 - never changed

    @property
    def is_above_clearance(self) -> bool:
        audience = self.settings.flow.audience(self.caller.agent)
        return self.contract is not None and projection.applies(audience, self.contract)


class Screened(NamedTuple):
    #: What may be released. A refusal says why the result is withheld.
    answer: Result | RpcError | Refusal
    origin: Origin
    observation: Observation | None = None
    findings: dict[str, int] | None = None


@dataclass(frozen=True)
class Screening:
    guard: Guard
    flow: Flow

    async def screen(self, origin: Origin, outcome: Outcome, masks: list[str] | None = None) -> Screened:
        answer = outcome.answer
        if isinstance(answer, Refusal):
            return Screened(answer, origin)
        try:
            if isinstance(answer, RpcError):
                return self._error(origin, answer)
            return await self._result(origin, answer, masks or [])
        except Refusal as withheld:
            return Screened(withheld, origin)

    def aside(self, origin: Origin, said: Json) -> Screened | None:
        """For what a server says besides its result. None if it is withheld."""
        caller, settings, name, contract, _ = origin
        if origin.is_above_clearance:
            return None
        try:
            guarded, injection, findings = self.guard.result(settings, None, said, agent=caller.agent)
        except Refusal:
            return None
        # It has the label of a result, and no content that could vouch for a value.
        result = {"content": [], "_meta": said}
        observed = self.flow.observe(caller, settings, contract, name, {}, result, injection=injection)
        return Screened(
            guarded,
            origin,
            Observation(observed.rules, observed.label, observed.lifetime, from_tool=True),
            findings,
        )

    def commit(self, tx: Transaction, screened: Screened) -> None:
        origin = screened.origin
        if screened.observation:
            self.flow.absorb(tx, origin.caller, screened.observation)
        if screened.findings:
            self.guard.note(tx, origin.caller, origin.name, screened.findings)

    async def _result(self, origin: Origin, result: Result, masks: list[str]) -> Screened:
        caller, settings, name, contract, arguments = origin
        limit = contract and contract.limits.max_result_bytes
        if limit and len(jsonio.encode(result)) > limit:
            raise TooLarge(
                f"its result is over this tool's limit of {limit:,} bytes", code="result_too_large"
            )
        scan = partial(self.guard.result, settings, contract, result, masks, agent=caller.agent)
        large = sum([len(v) for v in result.values() if type(v) is Raw]) > _SCANNED_IN_PLACE_BYTES
        result, injection, findings = await asyncio.to_thread(scan) if large else scan()
        # Most results need no parsing: only a run keeps labels, and only closely held data is cut down.
        if caller.run is None and not self.flow.reads_results_of(contract):
            return Screened(result, origin, None, findings)
        content = parsed(result)
        if not injection and caller.run and await self.guard.judged(caller, settings, results.texts(content)):
            injection, findings = True, findings | {"injection.judge": 1}
        observed = self.flow.observe(
            caller, settings, contract, name, arguments, content, injection=injection
        )
        return Screened(result, origin, observed, findings)

    def _error(self, origin: Origin, error: RpcError) -> Screened:
        """Its message is the server's text like any other."""
        caller, settings, name, contract, arguments = origin
        if origin.is_above_clearance:
            error = RpcError(error.code, projection.WITHHELD)
        said = {"message": error.message, "data": error.data}
        guarded, injection, findings = self.guard.result(settings, None, said, agent=caller.agent)
        observed = self.flow.observe(caller, settings, contract, name, arguments, None, injection=injection)
        return Screened(RpcError(error.code, guarded["message"], guarded["data"]), origin, observed, findings)
