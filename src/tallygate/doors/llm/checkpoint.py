"""Checks the tool calls that a reply proposes, before the client gets them."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from tallygate.actions import Action, arguments, local, replies
from tallygate.actions.handover import Handover
from tallygate.actions.proposal import NO_CONTRACT
from tallygate.actions.stops import CALL
from tallygate.config.packs.local import local_contract
from tallygate.core import results
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal, TooLarge, UpstreamFailed
from tallygate.doors.exchange import Exchange
from tallygate.doors.holding import while_connected
from tallygate.doors.llm.hub_names import HubNames, full_name
from tallygate.doors.llm.proposed import REPLIES, Reply, ResponsesReply
from tallygate.doors.llm.withheld import Withheld
from tallygate.models.attempt import Answer
from tallygate.models.oversight import Watch
from tallygate.runs import Runs
from tallygate.runs.finder import MAX_PROPOSALS
from tallygate.upstreams.mcp import Result

_OTHERS = "The reply's other calls were not made either."


@dataclass(frozen=True)
class Checkpoint:
    handover: Handover
    runs: Runs
    withheld: Withheld
    _hub_names: HubNames = field(default_factory=HubNames)

    async def release(self, exchange: Exchange, admitted: Caller, watch: Watch, answer: Answer) -> Answer:
        """The provider's own bytes if every call passes, and otherwise a reply that says why not."""
        reader = REPLIES.get(watch.dialect.name)
        if reader is None or answer.status >= 400 or not reader.may_propose(answer.body):
            return answer
        try:
            reply = reader(answer.body)
            if failure := reply.failure():
                return answer._replace(body=failure)
        except Refusal as unreadable:
            raise await self._unreadable(watch, unreadable) from None

        async def keep_alive() -> None:
            if reply.streamed:
                if not exchange.started:
                    await exchange.start(answer.status, answer.headers)
                await exchange.write(watch.dialect.keep_alive)

        try:
            proposed = _proposed(watch, reply)
            actions = await self._local_calls(admitted, watch, proposed)
        except Refusal as refusal:
            await self.handover.pipeline.journal.refuse(watch.caller, CALL, refusal)
            return await self._instead(watch, answer, reply, _sentence(replies.denied(refusal)))
        check = partial(self.handover.check, actions, watch.tenant.settings)
        if not (actions and (stopped := await while_connected(exchange, check, keep_alive))):
            await self._expect(watch.caller, proposed)
            return answer
        lines = [f"{action.tool}: {_sentence(result)}" for action, result in stopped]
        return await self._instead(
            watch, answer, reply, "\n".join(lines + [_OTHERS] * (len(proposed) > len(lines)))
        )

    async def _expect(self, caller: Caller, proposed: list[Action]) -> None:
        """Commits which of the hub's tools the reply asks for, so that those calls can find their run."""
        if caller.run is None or caller.holds_run_token or not proposed:
            return
        pipeline, calls = self.handover.pipeline, []
        offers = (await pipeline.toolbox.known(caller)).values()
        for action in proposed:
            for offer, tool in self._hub_names.find(offers, action.tool):
                # The hub will refuse such a call, whatever its run.
                with suppress(Refusal):
                    meaning = arguments.meaning_as_proposed(action, offer.tools[tool].contract or NO_CONTRACT)
                    calls.append(
                        (f"{offer.server.name}/{tool}", pipeline.secrets.fingerprint(caller.tenant, meaning))
                    )
        if calls:
            await pipeline.writer.submit(caller.tenant, lambda tx: pipeline.expected.note(tx, caller, calls))

    async def _local_calls(self, admitted: Caller, watch: Watch, actions: list[Action]) -> list[Action]:
        """Those that will not go on to the hub."""
        offers = (await self.handover.pipeline.toolbox.known(watch.caller)).values() if actions else ()
        # A contract comes first, so that a hub tool of the same name cannot switch it off.
        actions = [
            a for a in actions if _is_enforced(watch, a.tool) or not self._hub_names.find(offers, a.tool)
        ]
        if actions and await self._opens_run(admitted, watch):
            actions = [replace(action, opens_run=True) for action in actions]
        return actions

    async def _opens_run(self, admitted: Caller, watch: Watch) -> bool:
        if admitted.run is None and watch.request.answers:
            admitted = await self.runs.continuing(admitted, watch.request.answers)
        return admitted.run is None

    async def _instead(self, watch: Watch, answer: Answer, reply: Reply, text: str) -> Answer:
        try:
            if isinstance(reply, ResponsesReply):
                await self.withheld.remember(watch.caller, watch.request, reply, text)
            return answer._replace(body=reply.saying(text))
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            raise await self._unreadable(watch, refusal) from None

    async def _unreadable(self, watch: Watch, cause: Refusal) -> UpstreamFailed:
        message = f"the provider's reply could not be checked for tool calls: {cause.message}"
        refusal = UpstreamFailed(message, code="unreadable_tool_call")
        await self.handover.pipeline.journal.refuse(watch.caller, CALL, refusal)
        return refusal


def _proposed(watch: Watch, reply: Reply) -> list[Action]:
    calls = reply.calls()
    if len(calls) > MAX_PROPOSALS:
        raise TooLarge(f"a reply may have at most {MAX_PROPOSALS} tool calls", code="too_many_calls")
    return [local.action_of(watch.caller, full_name(c), c.arguments, watch.request.trace) for c in calls]


def _is_enforced(watch: Watch, tool: str) -> bool:
    found = local_contract(watch.tenant.settings, tool)
    return found is not None and found.enforced


def _sentence(result: Result) -> str:
    return results.texts(result)[0]
