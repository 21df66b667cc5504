"""Recognises the hub's tools under the names that clients give them for their model."""

import re
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from tallygate.actions.names import merged_name
from tallygate.doors.llm.proposed.base import Call
from tallygate.registry import Offer

_MCP = "mcp__"
#: Claude Code and Codex each turn some punctuation into underscores.
_PUNCTUATION = re.compile(r"[^A-Za-z0-9_]")


def full_name(call: Call) -> str:
    """Codex has in a namespace what Claude Code has in a prefix. Other namespaces are not part of a name."""
    return (
        f"{call.namespace.removesuffix('__')}__{call.name}" if call.namespace.startswith(_MCP) else call.name
    )


class HubNames:
    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Offer, tuple[frozenset[str], frozenset[str]]] = WeakKeyDictionary()

    def has(self, offers: Iterable[Offer], name: str) -> bool:
        """A tool's own or merged name, or `mcp__SERVER__TOOL`, or `mcp__ANYTHING__` and its merged name."""
        spellings = set()
        if name.startswith(_MCP):
            parts = _plain(name).split("__")
            spellings = {"__".join(parts[start:]) for start in range(1, len(parts))}
        for offer in offers:
            exact, prefixed = self._names.get(offer) or self._names.setdefault(offer, _names_of(offer))
            if name in exact or not prefixed.isdisjoint(spellings):
                return True
        return False


def _names_of(offer: Offer) -> tuple[frozenset[str], frozenset[str]]:
    server = offer.server.name
    merged = [merged_name(server, tool) for tool in offer.tools]
    prefixed = map(_plain, [*merged, *(f"{server}__{tool}" for tool in offer.tools)])
    return frozenset([*offer.tools, *merged]), frozenset(prefixed)


def _plain(name: str) -> str:
    return _PUNCTUATION.sub("_", name)
