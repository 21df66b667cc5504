"""Recognises the hub's tools under the names that clients give them for their model."""

import re
from collections.abc import Iterable, Mapping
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


#: From each spelling to the tools that it can mean.
_Spellings = Mapping[str, list[str]]


class HubNames:
    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Offer, tuple[_Spellings, _Spellings]] = WeakKeyDictionary()

    def find(self, offers: Iterable[Offer], name: str) -> list[tuple[Offer, str]]:
        """A tool's own or merged name, or `mcp__SERVER__TOOL`, or `mcp__ANYTHING__` and its merged name."""
        parts = _plain(name).split("__") if name.startswith(_MCP) else []
        endings = ["__".join(parts[start:]) for start in range(1, len(parts))]
        found: list[tuple[Offer, str]] = []
        for offer in offers:
            exact, prefixed = self._names.get(offer) or self._names.setdefault(offer, _names_of(offer))
            tools = {*exact.get(name, ()), *(tool for end in endings for tool in prefixed.get(end, ()))}
            found += ((offer, tool) for tool in tools)
        return found


def _names_of(offer: Offer) -> tuple[_Spellings, _Spellings]:
    server = offer.server.name
    exact: dict[str, list[str]] = {}
    prefixed: dict[str, list[str]] = {}
    for tool in offer.tools:
        merged = merged_name(server, tool)
        for name in (tool, merged):
            exact.setdefault(name, []).append(tool)
        for name in (merged, f"{server}__{tool}"):
            prefixed.setdefault(_plain(name), []).append(tool)
    return exact, prefixed


def _plain(name: str) -> str:
    return _PUNCTUATION.sub("_", name)
