"""The one way that a tool gets called."""

from tallygate.actions.action import Action, Ending, Outcome, denied, unknown
from tallygate.actions.directory import Directory, may_use
from tallygate.actions.executor import Executor
from tallygate.actions.journal import Journal
from tallygate.core import jsonio
from tallygate.core.errors import Forbidden, NotFound, Refusal, Unavailable, quoted
from tallygate.registry import Offer, Pinned
from tallygate.upstreams.mcp import Result, RpcError

CALL = "tool.call"


class Pipeline:
    def __init__(self, directory: Directory, journal: Journal, executor: Executor) -> None:
        self._directory = directory
        self._journal = journal
        self._executor = executor

    async def run(self, action: Action) -> Result:
        """A refusal is a result too. Raises only the server's own `RpcError`."""
        caller, directory, journal = action.caller, self._directory, self._journal
        resource = None
        try:
            known = (await directory.known(caller)).get(action.server)
            if known is None:
                raise _not_offered(action)
            resource, writes = _resource(action, known), _writes(action, known)
            await directory.check_switches(caller, action.server, writes=writes)
            _check_limit(action)
            offer, link = await directory.current(caller, action.server)
            tool = _pinned(action, offer)
            intent = await journal.intend(caller, CALL, resource, action.arguments, tool.digest)
        except Refusal as refusal:
            await journal.refuse(caller, CALL, refusal, resource)
            return denied(refusal)
        outcome = await journal.attend(intent, self._executor.call(link, tool, action, writes=writes))
        try:
            await journal.conclude(intent, outcome)
        except Unavailable as outage:
            # The tool has run, so this is no denial, but a result that is not on record is not released.
            if outcome.ending is not Ending.NOT_DELIVERED:
                return unknown(outage)
        return _release(outcome)


def _resource(action: Action, offer: Offer) -> str:
    """Only names that the gateway knows go on the record."""
    named = action.tool in offer.tools or action.tool in offer.server.spec.tools
    return f"{action.server}/{action.tool}" if named else action.server


def _writes(action: Action, offer: Offer) -> bool:
    contract = offer.server.spec.tools.get(action.tool)
    return not (contract and contract.effect == "read")


def _check_limit(action: Action) -> None:
    if not may_use(action.caller, action.server, action.tool):
        raise Forbidden(f"this credential may not use {quoted(action.tool)}", code="tool_not_allowed")


def _pinned(action: Action, offer: Offer) -> Pinned:
    tool = offer.tools.get(action.tool)
    if tool is None:
        raise _not_offered(action)
    schema = tool.definition.get("inputSchema")
    if isinstance(schema, dict) and isinstance(properties := schema.get("properties"), dict):
        jsonio.refuse_lookalike_keys(action.arguments, properties.keys())
    return tool


def _not_offered(action: Action) -> NotFound:
    return NotFound(
        f"there is no reviewed tool {quoted(action.tool)}",
        code="tool_not_pinned",
        hint="a tool that is new or has changed needs a review",
    )


def _release(outcome: Outcome) -> Result:
    if isinstance(outcome.answer, RpcError):
        raise outcome.answer
    if isinstance(outcome.answer, Refusal):
        return unknown(outcome.answer) if outcome.ending is Ending.UNKNOWN else denied(outcome.answer)
    return outcome.answer
