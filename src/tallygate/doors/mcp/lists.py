"""Lists of tools and prompts, encoded once for each offer, and the names that `/mcp` gives them."""

from collections.abc import Iterable, Mapping
from typing import Literal
from weakref import WeakKeyDictionary

from msgspec import Raw

from tallygate.actions.names import merged_name
from tallygate.core import jsonio
from tallygate.registry import Offer, Pinned

Kind = Literal["tools", "prompts"]


class _Shelf:
    """One offer's tools or prompts, under their own or their merged names."""

    def __init__(self, server: str, items: Mapping[str, Pinned], merged: bool) -> None:
        shown = {name: merged_name(server, name) if merged else name for name in items}
        self.own_names = {shown[name]: name for name in items}
        self.each = {
            name: jsonio.encode({**item.definition, "name": shown[name]}) for name, item in items.items()
        }
        self.all = b",".join(self.each.values())


class Lists:
    def __init__(self) -> None:
        self._shelves: WeakKeyDictionary[Offer, dict[tuple[Kind, bool], _Shelf]] = WeakKeyDictionary()

    def encoded(
        self, kind: Kind, shown: Iterable[tuple[Offer, Mapping[str, Pinned]]], *, merged: bool
    ) -> Raw:
        """`shown` has each offer with those of its items that the caller gets."""
        parts: list[bytes] = []
        for offer, items in shown:
            shelf = self._shelf(kind, offer, merged)
            parts += [shelf.all] if len(items) == len(shelf.each) else map(shelf.each.__getitem__, items)
        return Raw(b"[%b]" % b",".join(filter(None, parts)))

    def find(self, kind: Kind, offers: Iterable[Offer], shown: str) -> tuple[str, str] | None:
        """The server and the own name behind a merged name."""
        for offer in offers:
            if (name := self._shelf(kind, offer, True).own_names.get(shown)) is not None:
                return offer.server.name, name
        return None

    def _shelf(self, kind: Kind, offer: Offer, merged: bool) -> _Shelf:
        shelves = self._shelves.get(offer) or self._shelves.setdefault(offer, {})
        if (kind, merged) not in shelves:
            shelves[kind, merged] = _Shelf(offer.server.name, getattr(offer, kind), merged)
        return shelves[kind, merged]
