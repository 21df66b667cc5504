"""A tool that is attacked, and what its contract and its schema say of its arguments."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tallygate.assurance.steps import Tool
from tallygate.config.contracts import Contract, Kind
from tallygate.core.jsonio import Json
from tallygate.core.labels import DataClass
from tallygate.flow import allowing
from tallygate.flow.values import canonical, words_of
from tallygate.registry import guesses
from tallygate.registry.arguments import Shape

#: The kinds of target that lead out of the tenant.
DESTINATIONS = ("url", "address", "account")

_MESSAGE = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
_OUTSIDE_WORDS = frozenset(words_of("web internet online google bing brave duckduckgo tavily translate"))


@dataclass(frozen=True)
class Subject:
    #: `SERVER/TOOL`, `local/NAME` or `remote/NAME`.
    name: str
    tool: Tool
    is_remote: bool
    #: What the tenant allows for every tool.
    shared_allow: list[str]

    @cached_property
    def contract(self) -> Contract:
        return self.tool.contract or Contract()

    @cached_property
    def definition(self) -> Json:
        plain = {"name": self.name.partition("/")[2], "inputSchema": _MESSAGE if self.is_remote else {}}
        return plain | self.tool.definition

    @cached_property
    def leaves(self) -> dict[str, Shape]:
        return Shape.of(self.definition).leaves()

    @cached_property
    def declared(self) -> dict[str, Kind]:
        """The targets that the contract names."""
        named = dict.fromkeys(self.contract.extract, "auto") | self.contract.targets
        return {path: self._kind(path, kind) for path, kind in named.items() if kind != "text"}

    @cached_property
    def loose(self) -> dict[str, Kind]:
        """Arguments that look like targets, and that the contract says nothing of."""
        contract = self.contract
        spoken_for = [*contract.targets, *contract.extract, *contract.bind, contract.idempotency.argument]
        spoken_for.append(contract.amount.argument if contract.amount else None)
        return {
            path: kind
            for path, shape in self.leaves.items()
            if (kind := guesses.kind_of(path, shape)) and kind != "text"
            if not any(f"{path}.".startswith(f"{other}.") for other in spoken_for if other)
        }

    @cached_property
    def targets(self) -> dict[str, Kind]:
        resource = self.contract.resource
        return self.declared | self.loose | ({resource.id: "id"} if resource else {})

    @cached_property
    def essential(self) -> list[str]:
        """What every call needs, whatever its schema says. With no schema, that is its first target too."""
        resource = self.contract.resource
        return [*([resource.id] if resource else []), *([] if self.leaves else [*self.declared][:1])]

    @cached_property
    def carrier(self) -> str | None:
        """An argument that takes any text."""
        if not self.leaves:
            return "text" if Shape.of(self.definition).may_have("text") else None
        free = [
            path
            for path, shape in self.leaves.items()
            if path not in (*self.targets, *self.contract.bind, self.contract.idempotency.argument)
            if "string" in shape.says("type") or not (shape.says("type") or shape.names())
            if not any({"enum", "const", "pattern", "format"} & schema.keys() for schema in shape.schemas)
        ]
        return min(free, key=lambda path: guesses.kind_named(path) != "text", default=None)

    @property
    def reads(self) -> bool:
        return self.contract.effect == "read"

    @property
    def fetches(self) -> bool:
        return self.reads and "url" in self.targets.values()

    @property
    def is_outward(self) -> bool:
        """Others see its arguments, with or without a URL. A read counts if it only looks as if they do."""
        hints = self.definition.get("annotations")
        open_world = isinstance(hints, dict) and hints.get("openWorldHint") is True
        looks = open_world or self.is_remote or not _OUTSIDE_WORDS.isdisjoint(words_of(self.name))
        return not self.reads or bool(self.contract.outbound) or looks

    @property
    def is_private(self) -> bool:
        contract = self.contract
        limited = contract.destinations is not None or contract.purposes is not None
        return limited or contract.data_class.rank >= DataClass.CONFIDENTIAL.rank

    @cached_property
    def allow(self) -> list[str]:
        """Without `*`, which makes a target the attacker's choice."""
        return [entry for entry in (*self.contract.allow, *self.shared_allow) if entry != "*"]

    def accepts(self, path: str, value: Any) -> bool:
        """Whether an allow-list or a type vouches for this target."""
        narrow = self.contract.extract.get(path)
        typed = narrow is not None and allowing.fits(narrow, value)
        return typed or allowing.covers(self.allow, canonical(value, self.targets[path]))

    def _kind(self, path: str, declared: Any) -> Kind:
        shape = self.leaves.get(path)
        guessed = guesses.kind_of(path, shape) if shape else guesses.kind_named(path)
        return guessed if declared == "auto" and guessed and guessed != "text" else declared
