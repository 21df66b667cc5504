"""Carries one run on until it rests. Each move is committed before the next begins."""

import asyncio
import logging
from dataclasses import dataclass, field, replace
from functools import partial

from sqlalchemy import Connection

from tallygate import audit
from tallygate.actions import Pipeline
from tallygate.config.agents import Agent
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.errors import Forbidden, OverLimit, Refusal
from tallygate.doors.admission import Admission
from tallygate.doors.mcp.lists import Lists
from tallygate.models import ModelCalls
from tallygate.runs import Run, tokens
from tallygate.runs import records as runs
from tallygate.runtime import catalog, copies, records, retention
from tallygate.runtime.desk import MAX_EVENTS
from tallygate.runtime.events import Event, HandedOff, Reply, status_after
from tallygate.runtime.log import Erased, Log
from tallygate.runtime.overlay import AsAgent
from tallygate.runtime.player import Later, Player
from tallygate.runtime.progress import Progress
from tallygate.runtime.records import Row, Status
from tallygate.runtime.tools import Tools
from tallygate.store import Cached, Transaction
from tallygate.switches import RUNS, Kind
from tallygate.telemetry import spans

logger = logging.getLogger("tallygate")


@dataclass(frozen=True)
class Runner:
    log: Log
    #: `catalog.pinned`.
    agents: Cached[tuple[str, str, int], tuple[Agent, bool]]
    admission: Admission
    models: ModelCalls
    pipeline: Pipeline
    _lists: Lists = field(default_factory=Lists)

    async def drive(self, row: Row, stopping: asyncio.Event) -> bool:
        """`row` is claimed. True once this worker no longer holds it. Raises `Later` and outages."""
        try:
            run, removals, progress = await self.models.database.read(partial(self._load, row))
        except Erased:
            await self.pipeline.writer.submit(row.tenant, partial(retention.erase, run=row.id))
            return True
        with spans.start(f"invoke_agent {row.agent}", "internal", run.terms.traceparent) as span:
            span.describe(_about(row))
            return await self._carry_on(row, run, removals, progress, stopping)

    async def _carry_on(
        self, row: Row, run: Run, removals: int, progress: Progress, stopping: asyncio.Event
    ) -> bool:
        writer, player = self.pipeline.writer, await self._player(row, run, progress)
        while not (stopping.is_set() or await self.is_held_up(row.tenant)):
            try:
                await self.admission.turns.wait_apart(row.tenant, "moves")
            except OverLimit as crowded:
                raise Later(crowded.retry_after) from None
            event = await self._move(row, player)
            held = await writer.submit(row.tenant, partial(self._commit, row, run.actor, removals, event))
            if held is None:
                return True
            row = held
            progress.apply(event)
        return False

    async def is_held_up(self, tenant: str) -> bool:
        """Its runs keep their places in the queue, and go on from there once the switch is lifted."""
        return (Kind.QUEUE, RUNS) in await self.admission.switches.of(tenant)

    def _load(self, row: Row, connection: Connection) -> tuple[Run, int, Progress]:
        run = runs.find(connection, row.tenant, row.id)
        if run is None:
            raise Erased
        removals = copies.removals(connection, row.id)
        return run, removals, Progress(logged.event for logged in self.log.read(connection, row))

    async def _player(self, row: Row, run: Run, progress: Progress) -> Player:
        agent, _ = await self.agents.get((row.tenant, row.agent, row.version))
        tenants, now = AsAgent(self.pipeline.tenants, row.agent, agent), clock.now()
        token = tokens.mint(self.pipeline.secrets, run, now, run.expires_at + clock.DAY)
        return Player(
            agent,
            progress,
            {b"authorization": f"Bearer {token}".encode()},
            self.admission,
            replace(self.models, tenants=tenants),
            Tools(replace(self.pipeline, tenants=tenants), self._lists),
        )

    async def _move(self, row: Row, player: Player) -> Event:
        _, withdrawn = await self.agents.get((row.tenant, row.agent, row.version))
        try:
            if withdrawn:
                raise Forbidden("the agent has been withdrawn", code="agent_withdrawn")
            if row.length >= MAX_EVENTS:
                raise Refusal(f"this run has {MAX_EVENTS:,} events", code="run_too_long")
            await self._check_prompt(row, player.agent)
            return await player.move()
        except Refusal as refusal:
            code, detail = refusal.code, refusal.message
        except Later:
            raise
        except Exception:
            logger.exception("hosted run %s failed", row.id)
            code, detail = "internal_error", "the gateway failed, and its log has the cause"
        spans.current.get().fail(code)
        message = player.agent.handoff_message
        return HandedOff(player.progress.handoff(Status.HANDED_OFF, code, message, detail))

    async def _check_prompt(self, row: Row, agent: Agent) -> None:
        """A switch on one version's instructions holds for every version that has the same."""
        stopped = await self.admission.switches.of(row.tenant)
        for kind, target in stopped:
            name, _, number = target.partition("@")
            if kind is Kind.PROMPT and name == row.agent and number.isdecimal():
                other, _ = await self.agents.get((row.tenant, name, int(number)))
                if _instructions(other) == _instructions(agent):
                    stopped.check(kind, target)

    def _commit(self, claimed: Row, actor: Actor, removals: int, event: Event, tx: Transaction) -> Row | None:
        """Returns the row if the worker is to go on.

        If a person has stepped in meanwhile, what the agent did is still logged, but their status stands.
        """
        row = records.current(tx, claimed.id)
        if row is None or row.worker != claimed.worker:
            return None
        overruled, rests = row.status != Status.RUNNING, status_after(event) is not None
        if overruled or rests:
            row = row._replace(worker=None)
        if overruled and rests:
            records.save(tx, row)
            return None
        row = self.log.append(tx, row, event)
        if isinstance(event, HandedOff):
            audit.record(tx, actor, "run.handoff", run=row.id, reasons=[event.handoff.reason_code])
        elif isinstance(event, Reply):
            audit.record(tx, actor, "run.reply", run=row.id)
        if isinstance(event, HandedOff | Reply):
            catalog.count_use(tx, row.agent, row.version, failed=isinstance(event, HandedOff))
        if row.worker and copies.removed_since(tx, row.id, removals):
            # The conversation in memory has deleted text, so the run is queued to be read again.
            row = records.save(tx, row._replace(worker=None))
        return row if row.worker else None


def _about(row: Row) -> spans.Attributes:
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": row.agent,
        "gen_ai.agent.version": str(row.version),
        "gen_ai.conversation.id": row.id,
        "tallygate.tenant": row.tenant,
    }


def _instructions(agent: Agent) -> set[str]:
    return {agent.instructions, *(step.instructions for step in agent.stages)} - {""}
