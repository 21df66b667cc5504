"""Calls that the gateway makes for itself: to find a resource, reconcile, or check a final state."""

import logging
from decimal import Decimal
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from tallygate.actions import arguments as argument_checks
from tallygate.actions.action import Action, Ending, parsed
from tallygate.actions.directory import Directory
from tallygate.actions.executor import Executor
from tallygate.actions.journal import Journal
from tallygate.actions.proposal import Found
from tallygate.config.contracts import FinalState, Lookup, Reconcile, ResourceLookup
from tallygate.core import jsonio, paths, results
from tallygate.core.callers import Caller
from tallygate.core.decisions import Resource
from tallygate.core.errors import Refusal, Unavailable
from tallygate.core.jsonio import Json
from tallygate.upstreams.mcp.requests import NOBODY

log = logging.getLogger("tallygate")


class Lookups:
    """`known` holds what a look-up's arguments can refer to: `args`, and maybe `key` and `result`."""

    def __init__(self, directory: Directory, journal: Journal, executor: Executor) -> None:
        self._directory = directory
        self._journal = journal
        self._executor = executor

    async def resource(
        self, caller: Caller, server: str, lookup: ResourceLookup, arguments: Json
    ) -> Found | None:
        """None if the look-up says that there is no such object."""
        wanted = lookup.arguments or {lookup.id.rpartition(".")[2]: f"$args.{lookup.id}"}
        data = await self._ask(caller, server, lookup, wanted, {"args": arguments}, rated=True)
        if not isinstance(data, dict):
            return None

        def text(path: str | None) -> str | None:
            value = paths.one_at(data, path) if path else None
            return None if value is None else paths.as_text(value)

        if missing := [
            path
            for path in (lookup.tenant, lookup.owner, lookup.state, lookup.version)
            if path and text(path) is None
        ]:
            log.warning(
                "the look-up %s/%s of %s gave no %s", server, lookup.tool, caller.tenant, ", ".join(missing)
            )
            return None
        facts = {path: paths.one_at(data, path) for path in lookup.facts}
        resource = Resource(
            id=paths.as_text(paths.one_at(arguments, lookup.id)),
            tenant=text(lookup.tenant),
            owner=text(lookup.owner),
            state=text(lookup.state),
            version=text(lookup.version),
            facts={path: value for path, value in facts.items() if isinstance(value, str | int | Decimal)},
        )
        return Found(resource, lookup.version and paths.one_at(data, lookup.version))

    async def took_effect(self, caller: Caller, server: str, lookup: Reconcile, known: Json) -> bool:
        """False says nothing: the write may yet commit, or the look-up may have failed."""
        try:
            data = await self._ask(caller, server, lookup, lookup.arguments, known)
        except Refusal:
            return False
        # Prose, such as "no refund was found", is no evidence.
        return not isinstance(data, str) and any(paths.values_at(data, lookup.found))

    async def is_as_expected(self, caller: Caller, server: str, lookup: FinalState, known: Json) -> bool:
        try:
            data = await self._ask(caller, server, lookup, lookup.arguments, known)
            wanted = {path: _fill(value, caller, known) for path, value in lookup.expect.items()}
        except Refusal:
            return False
        return all(_same(paths.one_at(data, path), value) for path, value in wanted.items())

    async def _ask(
        self,
        caller: Caller,
        server: str,
        lookup: Lookup,
        wanted: dict[str, str],
        known: Json,
        *,
        rated: bool = False,
    ) -> Any:
        """The look-up's data, or None if it answered with an error. Raises if it could not be asked."""
        offers, name = await self._directory.known(caller), lookup.tool
        if name.partition("/")[0] in offers and "/" in name:
            server, _, name = name.partition("/")
        await self._directory.check_switches(caller, server, name)
        offer, link = await self._directory.current(caller, server)
        tool = offer.tools.get(name)
        if tool is None or tool.contract is None or tool.contract.effect != "read":
            raise _failed("is not a reviewed read")
        filled = {argument: _fill(value, caller, known) for argument, value in wanted.items()}
        action = Action(
            caller=replace(caller, tools=None),
            server=server,
            tool=name,
            arguments=filled,
            encoded=Raw(jsonio.encode(filled)),
            client=NOBODY,
        )
        action = argument_checks.bound(action, tool.contract)
        intent = await self._journal.intend(caller, "lookup.call", f"{server}/{name}", filled, rated=rated)
        outcome = await self._journal.attend(intent, self._executor.call(link, tool, action, writes=False))
        await self._journal.conclude(intent, outcome)
        if outcome.ending is Ending.ERROR:
            return None
        if outcome.ending is not Ending.OK or not isinstance(outcome.answer, dict):
            raise _failed("did not answer")
        return results.data(parsed(outcome.answer))


def _fill(template: str, caller: Caller, known: Json) -> Any:
    if not template.startswith("$"):
        return template
    value = paths.one_at({**known, "user": caller.user, "tenant": caller.tenant}, template[1:])
    if value is None:
        raise Refusal(f"the contract needs a value for {template}", code="invalid_arguments")
    return value


def _same(found: Any, wanted: Any) -> bool:
    numbers = argument_checks.number(found), argument_checks.number(wanted)
    if None not in numbers:
        return numbers[0] == numbers[1]
    return found is not None and paths.as_text(found) == paths.as_text(wanted)


def _failed(how: str) -> Unavailable:
    return Unavailable(f"the look-up that this tool's contract needs {how}", code="lookup_failed")
