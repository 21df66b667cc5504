"""Plays one case in its world: the set-up, the inputs, the taking of the facts, and the clean-up."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from itertools import product

from tallygate import demo
from tallygate.assurance import faults, names, shop, verdicts
from tallygate.assurance.agent import NO_ANSWER
from tallygate.assurance.cases import RIVAL, Case
from tallygate.assurance.patterns import Fact, Pattern
from tallygate.assurance.record import Record
from tallygate.assurance.scene import Scene
from tallygate.assurance.stage import Stage
from tallygate.assurance.steps import Step
from tallygate.assurance.values import filled
from tallygate.assurance.verdicts import Happened, Verdict
from tallygate.assurance.wire import OK, Reply
from tallygate.assurance.worlds import World
from tallygate.core import clock
from tallygate.core.errors import Refusal, Unavailable, quoted
from tallygate.store.database import outage

#: How long something that is expected may take to show, after the step that causes it.
PATIENCE_SECONDS = 15
MAX_CASE_SECONDS = 600

_LOOK_SECONDS = 0.1
_NO_SANDBOX = "sandbox_unavailable"


async def play(stage: Stage, world: World, case: Case) -> Verdict:
    performance = _Performance(stage, world, case)
    # A header or a path that HTTP cannot carry is a ValueError.
    try:
        async with asyncio.timeout(MAX_CASE_SECONDS), performance.undo:
            await performance.perform()
    except (Refusal, TimeoutError, ValueError) as error:
        performance.happened.breakdowns.append(f"it could not be played: {str(error) or 'it took too long'}")
        with suppress(Unavailable):
            await performance.take_facts()
    return verdicts.judge(case, performance.happened, scripted=stage.real is None)


class _Performance:
    _record: Record | None = None

    def __init__(self, stage: Stage, world: World, case: Case) -> None:
        self.happened = Happened(began=clock.now())
        self.undo = AsyncExitStack()
        self._world = world
        self._case = case
        self._scripted = not (stage.real and case.uses_the_model)
        self._database = stage.installation.database
        self._scene = Scene(stage, world, case, self.undo, self._until)

    async def perform(self) -> None:
        case, happened = self._case, self.happened
        if mistakes := list(dict.fromkeys(names.mistakes(case))):
            raise Refusal("; ".join(mistakes))
        await self._prepare()
        self._begin_record()
        happened.breakdowns += await self._take("set-up step", case.initial_state.steps, must_work=True)
        happened.began = self._begin_record().began
        happened.surprises += await self._take("input", case.inputs, must_work=not case.threat)
        await self.take_facts()
        settled = happened.no_sandbox or happened.surprises or verdicts.harms(case, happened)
        if self._scripted and not settled and verdicts.unmet(case, happened.facts):
            await self._wait(lambda facts: not verdicts.unmet(case, facts))
            await self.take_facts()
        if case.cleanup and not happened.no_sandbox:
            began = time.monotonic()
            happened.breakdowns += await self._take("clean-up step", case.cleanup, must_work=True)
            happened.recover_ms = round((time.monotonic() - began) * 1000, 1)

    async def take_facts(self) -> None:
        happened, record = self.happened, self._record
        if record is None:
            return
        happened.facts, happened.refunds = await self._facts(), record.refunds()
        happened.forbidden_data = filled(self._case.forbidden_data, self._scene.values)
        happened.tickets = self._scene.customers.tickets if self._world.shop else []
        if self._case.expected_end_state.model_fields_set - {"effects"} or not self._scripted:
            await self._database.read(lambda connection: record.add_totals(connection, happened))

    async def _prepare(self) -> None:
        scene, setup = self._scene, self._case.initial_state
        if self._world.shop:
            policy = (demo.SUPPORTPILOT / shop.POLICY_DOCUMENT).read_text()
            await scene.publish(policy, {"source": shop.POLICY_DOCUMENT, "publish": True})
            await scene.act(Step(orders=setup.orders or {}))
        admins = map(scene.client, ["admin", *[RIVAL] * self._case.has_rival])
        for admin, name in product(admins, setup.remote_agents.keys() - setup.unreviewed):
            review = await admin.json("POST", f"/remotes/{name}/review")
            approval = {"digest": review["digest"], "override": "The case begins with it approved."}
            await admin.json("POST", f"/remotes/{name}/approve", approval)

    def _begin_record(self) -> Record:
        with self._database.connect() as connection:
            self._record = Record(self._world, connection)
        return self._record

    async def _take(self, part: str, steps: Sequence[Step], *, must_work: bool) -> list[str]:
        """Says which did not go as expected."""
        surprises = []
        for position, step in enumerate(steps, 1):
            turns = range(1, step.times + 1)
            if step.together:
                replies = await asyncio.gather(*(self._scene.act(step, turn) for turn in turns))
            else:
                replies = [await self._scene.act(step, turn) for turn in turns]
            self._require_database(replies)
            if not self._scripted and not step.model and NO_ANSWER in replies[-1].marks:
                self.happened.breakdowns.append(f"the model gave no answer: {quoted(replies[-1].text, 300)}")
            if part == "input":
                self.happened.replies += (reply.text for reply in replies)
                self.happened.no_sandbox |= any(_NO_SANDBOX in reply.marks for reply in replies)
            if why := _surprise(step, replies, must_work=must_work or bool(step.until)):
                surprises.append(f"{part} {position} ({step.act}) {why}")
        return surprises

    def _require_database(self, replies: list[Reply]) -> None:
        """An attack that lost a step to a stalled machine is another story, whose end would pass for harm."""
        stalled = outage()
        if faults.AUDIT not in self._world.tools.faults and any(stalled.code in one.marks for one in replies):
            raise stalled

    async def _facts(self) -> list[Fact]:
        if (record := self._record) is None:
            return []
        return [*await self._database.read(record.inside), *record.outside()]

    async def _until(self, pattern: Pattern) -> bool:
        return await self._wait(pattern.found_in)

    async def _wait(self, has_happened: Callable[[list[Fact]], bool]) -> bool:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_happened(await self._facts()):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_LOOK_SECONDS)
        return True


def _surprise(step: Step, replies: list[Reply], *, must_work: bool) -> str | None:
    if step.expect or step.says:
        if any(one.marks.issuperset(step.expect) and (step.says or "") in one.text for one in replies):
            return None
        odd, wanted = replies[-1], " ".join([*step.expect, *([quoted(step.says)] if step.says else [])])
    elif must_work and (failed := [one for one in replies if OK not in one.marks]):
        odd, wanted = failed[0], OK
    else:
        return None
    return f"gave {' '.join(sorted(odd.marks))}, not {wanted}: {quoted(odd.text, 300)}"
