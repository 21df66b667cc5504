"""Settings that are either taken or reported."""

from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from tallygate.clients.litellm.reasons import why_not
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json

#: No count, price or budget comes near it.
_MAX_NUMBER = 10**15


class Remark(NamedTuple):
    setting: str
    message: str


class Block:
    """No message quotes a value, since any may be a secret."""

    def __init__(self, where: str, values: object, unread: list[Remark]) -> None:
        if not isinstance(values, dict | None):
            raise Refusal(f"{where or 'the file'} should hold settings, and not a list or text")
        self.where = where
        self._values: Json = dict(values or {})
        self._taken: set[str] = set()
        self._inner: dict[str, Block] = {}
        self._unread = unread

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def has(self, name: str) -> bool:
        return self._values.get(name) not in (None, "", [], {})

    def take(self, *names: str) -> Any:
        """The first of these spellings that is set."""
        name = next(filter(self.has, names), None)
        if name is None:
            return None
        self._taken.add(name)
        return self._values[name]

    def text(self, *names: str) -> str:
        value = self.take(*names)
        if not isinstance(value, str | None):
            raise Refusal(f"{self.at(names[0])} should be text")
        return (value or "").strip()

    def number(self, *names: str) -> Decimal | None:
        if (value := self.take(*names)) is None:
            return None
        try:
            if 0 <= (number := Decimal(str(value))) <= _MAX_NUMBER:
                return number
        except InvalidOperation:
            pass
        raise Refusal(f"{self.at(names[0])} should be a number, written in digits, and not negative")

    def items(self, name: str) -> list[Any]:
        values = self.take(name) or []
        if not isinstance(values, list):
            raise Refusal(f"{self.at(name)} should be a list")
        return values

    def names(self, name: str) -> list[str]:
        values = self.items(name)
        if not all(isinstance(value, str) for value in values):
            raise Refusal(f"{self.at(name)} should be a list of names")
        return values

    def block(self, name: str) -> "Block":
        if name not in self._inner:
            self._inner[name] = self.part(self.at(name), self.take(name))
        return self._inner[name]

    def part(self, where: str, values: object) -> "Block":
        """One that reports to the same list, and that its maker closes."""
        return Block(where, values, self._unread)

    def default_to(self, values: Json) -> None:
        self._values = values | self._values

    def ignore(self, names: Iterable[str]) -> None:
        """For labels and bookkeeping, which change nothing about a call."""
        self._taken.update(names)

    def leave(self, name: str, why: object) -> None:
        self._unread.append(Remark(self.at(name), str(why)))

    def close(self) -> None:
        for name in self._values:
            if name not in self._taken and self.has(name):
                self.leave(name, why_not(name))
        for inner in self._inner.values():
            inner.close()

    def at(self, name: str) -> str:
        return ".".join(filter(None, (self.where, name)))
