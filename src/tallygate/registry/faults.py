"""Finds what a contract names that is not there. A mistyped target would check nothing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count

from tallygate.config.contracts import Contract, FinalState, Lookup, ResourceLookup
from tallygate.core.errors import did_you_mean, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import items
from tallygate.registry.arguments import Shape
from tallygate.registry.records import Peers, Record

#: For one server. Each is a search through all the names that it might have meant.
MAX_HINTS = 10

_ARGUMENT = "$args."


@dataclass(frozen=True)
class _Tools:
    definitions: Mapping[str, Json]
    contracts: Mapping[str, Contract]


def of_pins(record: Record, peers: Peers) -> dict[str, list[str]]:
    """By tool. These tools are not on offer."""
    return find(record.server.name, items.tools_in(record.pins), record.contracts, peers)


def find(
    server: str, definitions: Mapping[str, Json], contracts: Mapping[str, Contract], peers: Peers
) -> dict[str, list[str]]:
    own, hints = _Tools(definitions, contracts), count()

    @cache
    def tools_of(other: str) -> _Tools:
        peer = peers(other)
        return _Tools(items.tools_in(peer.pins), peer.contracts) if peer else _Tools({}, {})

    def locate(name: str) -> tuple[_Tools, str]:
        other, qualified, tool = name.partition("/")
        if not qualified:
            return own, name
        return own if other == server else tools_of(other), tool

    def near(path: str, shape: Shape) -> str:
        hint = next(hints) < MAX_HINTS and did_you_mean(path, shape.leaves())
        return quoted(path) + (f" ({hint})" if hint else "")

    found = {
        name: list(_faults(contract, Shape.of(definitions[name]), locate, near))
        for name, contract in contracts.items()
        if name in definitions
    }
    return {name: faults for name, faults in found.items() if faults}


def _faults(
    contract: Contract,
    shape: Shape,
    locate: Callable[[str], tuple[_Tools, str]],
    near: Callable[[str, Shape], str],
) -> Iterator[str]:
    for setting, path in _arguments(contract):
        if not shape.may_have(path):
            yield f"{setting}: the tool has no argument {near(path, shape)}"
    for setting, lookup in _lookups(contract):
        tools, name = locate(lookup.tool)
        if name not in tools.definitions:
            yield f"{setting}: there is no reviewed tool {quoted(lookup.tool)}"
        elif name not in tools.contracts or tools.contracts[name].effect != "read":
            yield f"{setting}: {quoted(lookup.tool)} needs a contract that says 'effect: read'"
        else:
            theirs = Shape.of(tools.definitions[name])
            for path in lookup.arguments or ([lookup.id] if isinstance(lookup, ResourceLookup) else []):
                if not theirs.may_have(path):
                    yield f"{setting}: {quoted(lookup.tool)} has no argument {near(path, theirs)}"


def _arguments(contract: Contract) -> Iterator[tuple[str, str]]:
    """Each of the tool's own arguments that the contract names, and the setting that does."""
    amount, resource = contract.amount, contract.resource
    named: dict[str, list[str | None]] = {
        "targets": [*contract.targets],
        "bind": [*contract.bind],
        "once": [*contract.once],
        "idempotency": [contract.idempotency.argument],
        "amount": [amount.argument, _referred(amount.currency or "")] if amount else [],
        "resource": [resource.id, resource.precondition] if resource else [],
    }
    for setting, lookup in _lookups(contract):
        expected = lookup.expect.values() if isinstance(lookup, FinalState) else ()
        named.setdefault(setting, []).extend(map(_referred, [*lookup.arguments.values(), *expected]))
    return ((setting, path) for setting, paths in named.items() for path in dict.fromkeys(paths) if path)


def _lookups(contract: Contract) -> Iterator[tuple[str, Lookup]]:
    return ((setting, value) for setting, value in vars(contract).items() if isinstance(value, Lookup))


def _referred(value: str) -> str | None:
    return value.removeprefix(_ARGUMENT) if value.startswith(_ARGUMENT) else None
