"""What the action pipeline and the model call ask of the guard."""

from collections.abc import Mapping, Sequence

from tallygate import audit, scan
from tallygate.alerts import about_caller, raise_alert
from tallygate.config.contracts import Contract
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock, jsonio
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden
from tallygate.core.jsonio import Json
from tallygate.flow import projection
from tallygate.guard import fields, judge, replies, results
from tallygate.guard.channels import channel_of
from tallygate.guard.judge import Sample
from tallygate.guard.masks import has_mask
from tallygate.guard.results import Guarded
from tallygate.guard.screen import Screen
from tallygate.store import Transaction

FINDING = "guard.finding"


class Guard:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    def result(
        self,
        settings: TenantSettings,
        contract: Contract | None,
        result: Json,
        mask_fields: Sequence[str] = (),
        *,
        agent: str | None = None,
    ) -> Guarded:
        """`agent` picks the clearance and the channel. Raises a refusal if the result must be withheld."""
        if mask_fields:
            result = fields.masked(results.parsed(jsonio.encode(result)), mask_fields)
        if contract and projection.applies(settings.flow.audience(agent), contract):
            result = projection.project(contract, results.parsed(jsonio.encode(result)))
        return results.scanned(settings.guard, channel_of(settings.guard, agent), result)

    def arguments(self, settings: TenantSettings, contract: Contract | None, encoded: bytes) -> None:
        """A masked file that is saved back would lose what the mask stands for."""
        if contract and contract.effect == "read":
            return
        if has_mask(results.plainly_spelled(bytes(encoded))):
            raise Forbidden(
                "the arguments contain a mask that the gateway put in place of hidden text",
                code="masked_value",
                hint="change only the parts that are not masked",
            )

    async def injection_in(self, caller: Caller, settings: TenantSettings, texts: Sequence[str]) -> bool:
        if not (settings.guard.detectors and settings.guard.injection):
            return False
        if any(scan.signs_of_injection(text.encode()) for text in texts):
            return True
        return await self.judged(caller, settings, texts)

    async def judged(self, caller: Caller, settings: TenantSettings, texts: Sequence[str]) -> bool:
        """The judge alone, for text that `result` has been through."""
        guard = settings.guard
        if not (guard.judge and guard.detectors and guard.injection and any(texts)):
            return False
        return await judge.suspects(self._sample, caller, guard.judge, "\n\n".join(texts))

    async def screen(
        self, caller: Caller, settings: TenantSettings, request_body: Json, dialect_name: str
    ) -> Screen | None:
        """Each attempt at a reply needs one of its own."""
        if not settings.guard.detectors or dialect_name == "embeddings":
            return None
        return replies.screen(channel_of(settings.guard, caller.agent).replies, request_body)

    def note(self, tx: Transaction, caller: Caller, source: str, findings: Mapping[str, int]) -> None:
        """`source` is a name that the gateway knows. Each source raises at most one alert an hour."""
        audit.record(tx, caller.actor, FINDING, "flagged", resource=source, run=caller.run, detail=findings)
        sorts = ", ".join(sorted({kind.partition(".")[0] for kind in findings}))
        hour = clock.iso(tx.now)[:13]
        raise_alert(
            tx,
            FINDING,
            f"Found in {source}: {sorts}.",
            occasion=f"{source}/{sorts}/{hour}",
            about=about_caller(caller),
        )
