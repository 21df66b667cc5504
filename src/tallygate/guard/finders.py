"""Finders that depend on the request or on the tenant's settings."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from tallygate.core import jsonio
from tallygate.core.errors import Refusal
from tallygate.scan import Shapes, Spot


class Where(NamedTuple):
    """Those values of some shapes for which a test holds."""

    shapes: Shapes
    test: Callable[[bytes], bool]

    def find(self, text: bytes, start: int = 0) -> Iterator[Spot]:
        return (each for each in self.shapes.find(text, start) if self.test(text[each.start : each.end]))

    def unfinished(self, text: bytes, start: int = 0) -> int:
        return self.shapes.unfinished(text, start)


class Verbatim:
    """Known texts, in any letter case. They differ by request, so no automaton is built for them."""

    def __init__(self, kind: str, texts: Iterable[str]) -> None:
        self._kind = kind
        self._texts = sorted({text.encode().lower() for text in texts})
        self._longest = max(map(len, self._texts), default=0)

    def find(self, text: bytes, start: int = 0) -> Iterator[Spot]:
        text = text.lower()
        for known in self._texts:
            end = start
            while (at := text.find(known, end)) >= 0:
                end = at + len(known)
                yield Spot(at, end, self._kind, at)

    def unfinished(self, text: bytes, start: int = 0) -> int:
        for at in range(max(start, len(text) - self._longest), len(text)):
            ending = text[at:].lower()
            index = bisect_left(self._texts, ending)
            if index < len(self._texts) and self._texts[index].startswith(ending):
                return at
        return len(text)


class Misfit:
    """A whole text that is not JSON of a schema."""

    def __init__(self, schema: Any) -> None:
        import jsonschema_rs

        try:
            self._validator = jsonschema_rs.validator_for(
                schema, offline=True, pattern_options=jsonschema_rs.RegexOptions()
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            raise Refusal(
                "replies are checked against the request's JSON schema, and this one cannot be used",
                hint="it must be valid, with no remote reference and no look-around in a pattern",
            ) from None

    def find(self, text: bytes, start: int = 0) -> Iterator[Spot]:
        try:
            fits = self._validator.is_valid(jsonio.parse(text[start:]))
        except Refusal:
            fits = False
        if not fits:
            yield Spot(start, len(text), "json_schema", start)

    def unfinished(self, text: bytes, start: int = 0) -> int:
        return start
