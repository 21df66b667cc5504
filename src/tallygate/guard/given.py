"""What a model request gave the model, in any of the APIs. Each part is worked out only if a check asks."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tallygate.core.jsonio import Json
from tallygate.core.paths import values_at

_INSTRUCTING = ("system", "developer")
#: The model's own words vouch for nothing. Nor do its calls, whose types end like this.
_OWN_TYPES = ("_call", "reasoning")
_SCHEMAS = ("response_format.json_schema", "text.format", "output_config.format", "output_format")
_TOOL_NAMES = ("tools.name", "tools.function.name", "tools.custom.name", "tools.tools.name", "functions.name")


class Given:
    def __init__(self, body: Json) -> None:
        self._body = body

    @cached_property
    def text(self) -> bytes:
        """The instructions, the user's turns and what was retrieved."""
        turns = [turn for turn in self._turns() if not _is_own(turn)]
        return "\n".join(_strings([self._body.get("system"), self._body.get("instructions"), turns])).encode()

    def has(self, value: bytes) -> bool:
        """As a whole: `ORD-12` is not in `ORD-123`. An empty value says nothing new."""
        text, end = self.text, 0
        while value and (at := text.find(value, end)) >= 0:
            end = at + len(value)
            before = text[max(at - 2, 0) : at]
            if not text[end : end + 1].isalnum() and (before[:1] == b"\\" or not before[-1:].isalnum()):
                return True
        return not value

    @property
    def system_prompt(self) -> str:
        turns = [t.get("content") for t in self._turns() if type(t) is dict and t.get("role") in _INSTRUCTING]
        return "\n".join(_strings([self._body.get("system"), self._body.get("instructions"), turns]))

    @property
    def tool_names(self) -> list[str]:
        return [name for path in _TOOL_NAMES for name in values_at(self._body, path) if type(name) is str]

    @property
    def schema(self) -> Any:
        """What the reply was asked to fit, or None."""
        for path in _SCHEMAS:
            for schema in values_at(self._body, f"{path}.schema"):
                return schema
        kinds = (*values_at(self._body, "response_format.type"), *values_at(self._body, "text.format.type"))
        return {"type": "object"} if "json_object" in kinds else None

    def _turns(self) -> Iterator[Any]:
        yield from values_at(self._body, "messages")
        yield from values_at(self._body, "input")


def _is_own(turn: Any) -> bool:
    return type(turn) is dict and (
        turn.get("role") == "assistant" or str(turn.get("type")).endswith(_OWN_TYPES)
    )


def _strings(value: Any) -> Iterator[str]:
    if type(value) is str:
        yield value
    elif type(value) in (list, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _strings(item)
