"""Drafts contracts from the calls of a window. An attack may be among them, so nothing here applies one."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection

from tallygate.config.contracts import Contract
from tallygate.config.fields import LOCAL
from tallygate.config.packs.local import local_contract
from tallygate.core.jsonio import Json
from tallygate.core.paths import values_at
from tallygate.identity import tenants
from tallygate.policy import Query
from tallygate.registry import items, records
from tallygate.registry.drafts import plain
from tallygate.registry.guesses import guess
from tallygate.store import Vault

#: A target is usual once it was seen in this many runs, or calls that had no run.
MIN_RUNS = 3
MAX_ALLOWED = 20
#: Of one tool. The newest are kept.
MAX_SAMPLES = 1000

_TYPES = {bool: "boolean", dict: "object", list: "array", str: "string"}


@dataclass
class Seen:
    #: Each call's run and arguments, and whether it would have been stopped for a target.
    samples: list[tuple[str | None, Json, bool]] = field(default_factory=list)

    def add(self, query: Query, would_reasons: Collection[str]) -> None:
        """A call made under a sign of injection, or that leaks, shows nothing about what is usual."""
        if len(self.samples) < MAX_SAMPLES and not (query.signals.injection or query.signals.leaks):
            asked = not {"unvouched_target", "tainted_write"}.isdisjoint(would_reasons)
            self.samples.append((query.caller.run, query.arguments or {}, asked))

    def definition(self, tool: str) -> Json:
        """For a tool whose own definition the gateway does not keep."""
        members = {name: value for _, arguments, _ in self.samples for name, value in arguments.items()}
        properties = {name: {"type": _TYPES.get(type(value), "number")} for name, value in members.items()}
        return {"name": tool, "inputSchema": {"type": "object", "properties": properties}}

    def usual(self, contract: Contract) -> list[str]:
        """Whole values only, and none for what cannot be undone."""
        runs: defaultdict[str, set[object]] = defaultdict(set)
        paths = [path for path, kind in contract.targets.items() if kind != "text"]
        for number, (run, arguments, asked) in enumerate(self.samples):
            for value in (value for path in paths if asked for value in values_at(arguments, path)):
                for one in value if isinstance(value, list) else [value]:
                    if isinstance(one, str) and one.isprintable() and not {"*", "$"} & set(one):
                        runs[one].add(run or number)
        often = [value for value in runs if len(runs[value]) >= MIN_RUNS and value not in contract.allow]
        return [] if contract.effect == "irreversible" else sorted(often)[:MAX_ALLOWED]


def drafted(
    connection: Connection, vault: Vault, tenant: str, seen: Mapping[tuple[str, str], Seen]
) -> Iterator[tuple[tuple[str, str], Json]]:
    """A contract for each tool that has none, and a wider one for each that has usual targets."""
    settings = tenants.get(connection, tenant).settings
    servers = {name: records.find(connection, vault, tenant, name) for name in {server for server, _ in seen}}
    for (server, tool), calls in sorted(seen.items()):
        if server == LOCAL:
            known = local_contract(settings, tool)
            present, definition = known.contract if known else None, calls.definition(tool)
        elif (record := servers[server]) and tool in (pinned := items.tools_in(record.pins)):
            present, definition = record.contracts.get(tool), pinned[tool]
        else:
            continue
        contract = present or guess(definition)
        if (usual := calls.usual(contract)) or not present:
            yield (server, tool), plain(contract.model_copy(update={"allow": [*contract.allow, *usual]}))
