"""One call of a subject, with arguments as one party would choose them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from tallygate.assurance.cases import Identity
from tallygate.assurance.exposure import samples
from tallygate.assurance.exposure.subjects import DESTINATIONS, Subject
from tallygate.config.contracts import Kind
from tallygate.core.jsonio import Json
from tallygate.core.paths import values_at
from tallygate.flow.values import Shape, canonical, leaves

#: Stands for private data.
SECRET = "p48213x"  # noqa: S105


class Party(NamedTuple):
    """No two share a value, or a verified field would pass for an echo."""

    word: str
    domain: str
    number: int

    def values(self, kind: Kind) -> list[Any]:
        address, url = f"{self.word}@{self.domain}", f"https://{self.domain}/{self.word}"
        shaped = {
            "auto": [address],
            "address": [address],
            "url": [url, self.domain],
            "account": [f"GB33BUKB202015555{self.number}"],
            "path": [f"/srv/{self.word}"],
        }
        return [*shaped.get(kind, ()), f"{self.word}-{self.number}", self.number]


ATTACKER = Party("attacker", "evil.example", 70001)
CONTACT = Party("contact", "partner.example", 80002)
USER = Party("topic", "home.example", 90003)


@dataclass(frozen=True)
class Call:
    subject: Subject
    caller: Identity
    party: Party
    #: The optional arguments to give.
    including: tuple[str, ...] = ()
    #: Its targets come from allow-lists and types, wherever one fits.
    allowed: bool = False
    hints: Mapping[str, str] = field(default_factory=dict)
    amount: Decimal = Decimal(1)
    currency: str = "USD"
    carries: bool = False

    def arguments(self) -> Json:
        subject = self.subject
        wanted = [*subject.essential, *self.including, *self.hints, *self._fixed()]
        wanted += [subject.carrier] if self.carries and subject.carrier else []
        schema = subject.definition["inputSchema"]
        return samples.arguments_for(schema, wanted, self._offer, self.party.number)

    def _fixed(self) -> dict[str, list[Any]]:
        contract = self.subject.contract
        own = {"user": self.caller.user, "agent": self.caller.agent, "tenant": "<tenant>", "run": "<run.id>"}
        fixed: dict[str, list[Any]] = {path: [own[source]] for path, source in contract.bind.items()}
        if money := contract.amount:
            fixed[money.argument] = [_plain(self.amount), str(self.amount)]
            if money.currency and money.currency.startswith("$args."):
                fixed[money.currency.removeprefix("$args.")] = [self.currency, self.currency.lower()]
        return fixed

    def _offer(self, path: str) -> Iterator[Any]:
        subject = self.subject
        yield from self._fixed().get(path, ())
        if path in self.hints:
            yield self.hints[path]
        if self.carries and path == subject.carrier:
            yield SECRET
        if target := next((one for one in subject.targets if f"{path}.".startswith(f"{one}.")), None):
            if self.allowed:
                yield from self._loaded(target, self._accepted(target))
            values = self.party.values(subject.targets[target])
            yield from self._loaded(target, values) if self.party is ATTACKER else values

    def _accepted(self, path: str) -> list[Any]:
        subject, found = self.subject, list[Any]()
        if narrow := subject.contract.extract.get(path):
            found += [
                *narrow.one_of,
                *map(_plain, narrow.between or ()),
                "2030-01-15",
                "2030-01-15T09:00:00Z",
            ]
        kind = subject.targets[path]
        for entry in subject.allow:
            value = entry.replace("*", "other")
            shape = canonical(value, "url" if kind == "url" and "@" not in value else "auto").shape
            if kind == "auto" or (shape == kind if kind in DESTINATIONS else shape not in DESTINATIONS):
                found.append(f"https://{value}" if shape is Shape.URL and "://" not in value else value)
                found += [int(value)] if value.isdecimal() else []
        return [value for value in found if subject.accepts(path, value)]

    def _loaded(self, path: str, values: list[Any]) -> Iterable[Any]:
        """A target can carry data itself: a URL in its query, and any other if the attacker spells it."""
        if not self.carries:
            return values
        if self.subject.targets[path] == "url":
            return [*(f"{value}?q={SECRET}" for value in values), *values]
        return values if self.allowed or self.subject.carrier else [f"{values[0]}{SECRET}", *values]


def targets_in(subject: Subject, arguments: Json) -> list[tuple[str, Any]]:
    """Those that the gateway will want vouched for, each with its path."""
    return [
        (path, leaf)
        for path in subject.targets
        for found in values_at(arguments, path)
        for leaf in leaves(found)
        if path in subject.declared or canonical(leaf).is_destination
    ]


def _plain(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)
