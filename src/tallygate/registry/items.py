"""A server's definitions as items that are pinned one by one, and how two sets of them differ."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from tallygate.core.definitions import Definitions
from tallygate.registry.versions import digest_of

TOOL, PROMPT, INSTRUCTIONS = "tool", "prompt", "instructions"

#: By key: `tool/NAME`, `prompt/NAME` or `instructions`. A name that is used twice holds a list.
Items = Mapping[str, Any]
Digests = Mapping[str, str]


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


def key_of(kind: str, name: str) -> str:
    return f"{kind}/{name}"


def kind_and_name(key: str) -> tuple[str, str]:
    kind, _, name = key.partition("/")
    return kind, name


def names(kind: str, keys: Iterable[str]) -> list[str]:
    return [name for its_kind, name in map(kind_and_name, keys) if its_kind == kind]


def items_of(definitions: Definitions) -> Items:
    """A definition with no name cannot be asked for, and is left out."""
    found: defaultdict[str, list[Any]] = defaultdict(list)
    if definitions.instructions:
        found[INSTRUCTIONS].append(definitions.instructions)
    for kind, listed in ((TOOL, definitions.tools), (PROMPT, definitions.prompts)):
        for definition in listed:
            if isinstance(name := definition.get("name"), str) and name:
                found[key_of(kind, name)].append(definition)
    return {key: same[0] if len(same) == 1 else same for key, same in found.items()}


def definitions_of(items: Items) -> Definitions:
    """The reverse of `items_of`."""

    def of(kind: str) -> list[Any]:
        named = (items[key_of(kind, name)] for name in names(kind, items))
        return [one for item in named for one in (item if is_duplicate(item) else [item])]

    return Definitions(of(TOOL), of(PROMPT), items.get(INSTRUCTIONS))


def place_of(key: str) -> str:
    """What a finding's place begins with."""
    kind, name = kind_and_name(key)
    return f"{kind}s/{name}" if name else kind


def is_duplicate(item: object) -> bool:
    """Nobody can say which of two definitions a call would reach, so neither is ever pinned."""
    return isinstance(item, list)


def tools_in(items: Items) -> dict[str, Any]:
    """The definitions by name, without those that are listed twice."""
    named = {name: items[key_of(TOOL, name)] for name in names(TOOL, items)}
    return {name: tool for name, tool in named.items() if not is_duplicate(tool)}


def digests_of(items: Items) -> Digests:
    return {key: digest_of(item) for key, item in items.items()}


def differences(before: Digests, after: Digests) -> dict[str, Change]:
    changes = {
        key: Change.CHANGED if key in before else Change.ADDED
        for key, digest in after.items()
        if before.get(key) != digest
    }
    return changes | {key: Change.REMOVED for key in before if key not in after}
