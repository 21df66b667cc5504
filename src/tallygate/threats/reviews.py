"""Records the surface that was reviewed, and finds what has changed since."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tallygate.core import clock, jsonio
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.threats.surface import Item, Kind

Origin = Literal["config", "store"]
#: By the places that could be read. CI often has the config file, and no store.
Surface = Mapping[Origin, Iterable[Item]]


class Entry(msgspec.Struct, frozen=True):
    kind: Kind
    name: str
    origin: Origin
    facts: Json


class Snapshot(msgspec.Struct, frozen=True):
    reviewed_by: str
    reviewed_at: str
    note: str
    surface: list[Entry]

    def write(self, path: Path) -> None:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(self, order="deterministic")) + b"\n")


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    change: Literal["new", "changed", "removed"]
    #: The facts that differ.
    before: Json
    after: Json

    @property
    def asks_for_review(self) -> bool:
        return self.change != "removed"

    @property
    def details(self) -> str:
        if self.change != "changed":
            return ", ".join(f"{name}: {_shown(value)}" for name, value in self.after.items() if value)
        names = self.before | self.after
        return ", ".join(f"{n}: {_shown(self.before.get(n))} -> {_shown(self.after.get(n))}" for n in names)


def read(path: Path) -> Snapshot | None:
    if not path.exists():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Snapshot)
    except jsonio.UNREADABLE as error:
        hint = "restore it, or delete it and run: tallygate threats review"
        raise Refusal(f"{path} is not the record of a review: {error}", hint=hint) from None


def changes(reviewed: Snapshot | None, surface: Surface) -> list[Change]:
    before, after = _by_name(reviewed.surface if reviewed else ()), _entries(reviewed, surface)
    found = []
    for key in sorted(before | after):
        if key not in before:
            found.append(Change(*key, "new", {}, after[key].facts))
        elif key not in after:
            found.append(Change(*key, "removed", before[key].facts, {}))
        elif (old := before[key].facts) != (new := after[key].facts):
            found.append(Change(*key, "changed", _unlike(old, new), _unlike(new, old)))
    return found


def renewed(reviewed: Snapshot | None, surface: Surface, by: str, note: str) -> Snapshot:
    entries = _entries(reviewed, surface)
    return Snapshot(by, clock.iso(clock.now()), note, [entries[key] for key in sorted(entries)])


def _entries(reviewed: Snapshot | None, surface: Surface) -> dict[tuple[Kind, str], Entry]:
    """What could not be read stays as it was reviewed. The file outranks the store, which follows it."""
    entries = _by_name(one for one in (reviewed.surface if reviewed else ()) if one.origin not in surface)
    for origin in sorted(surface, key=lambda origin: origin == "config"):
        entries |= _by_name(Entry(item.kind, item.name, origin, item.facts) for item in surface[origin])
    return entries


def _by_name(entries: Iterable[Entry]) -> dict[tuple[Kind, str], Entry]:
    return {(entry.kind, entry.name): entry for entry in entries}


def _unlike(facts: Json, others: Json) -> Json:
    return {name: value for name, value in facts.items() if others.get(name) != value}


def _shown(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
