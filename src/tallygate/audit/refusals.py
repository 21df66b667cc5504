"""Records refusals, and counts a flood of them so that it cannot fill the database."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tallygate import telemetry
from tallygate.audit.chain import record
from tallygate.core.callers import Actor
from tallygate.core.errors import Unavailable
from tallygate.store import Transaction, Writer

WINDOW_SECONDS = 5
#: In each window, this many refusals of one credential for one reason get an event each.
WRITTEN_PER_WINDOW = 10

_Kind = tuple[str, Actor, str, str]


class Refusals:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._written: Counter[_Kind] = Counter()
        self._counted: Counter[_Kind] = Counter()

    async def record(
        self,
        tenant: str,
        actor: Actor,
        action: str,
        reason: str,
        *,
        resource: str | None = None,
        run: str | None = None,
    ) -> None:
        trace = telemetry.spans.current.get().trace_id
        detail = {"trace": trace} if trace else None
        await self.record_as(
            tenant,
            actor,
            action,
            reason,
            lambda tx: record(
                tx, actor, action, "denied", resource=resource, run=run, reasons=[reason], detail=detail
            ),
        )

    async def record_as(
        self, tenant: str, actor: Actor, action: str, reason: str, write: Callable[[Transaction], None]
    ) -> None:
        """Never fails: a refusal stands whether or not it can be written, and is counted if it cannot."""
        telemetry.refused(tenant, action, reason)
        # Without the user and agent, which a caller may be free to vary.
        kind = (tenant, Actor(actor.type, actor.id), action, reason)
        if self._written[kind] < WRITTEN_PER_WINDOW and reason != "store_unavailable":
            self._written[kind] += 1
            with suppress(Unavailable):
                return await self._writer.submit(tenant, write)
        self._counted[kind] += 1
        return None

    async def end_window(self) -> None:
        self._written.clear()
        for kind, count in list(self._counted.items()):
            tenant, actor, action, reason = kind
            summary = partial(
                record,
                actor=actor,
                action=action,
                outcome="denied",
                reasons=[reason],
                detail={"count": count},
            )
            await self._writer.submit(tenant, summary)
            self._counted[kind] -= count
            if not self._counted[kind]:
                del self._counted[kind]
