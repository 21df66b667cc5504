"""Makes arguments that fit an input schema. The gateway has the last word on whether they do."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import jsonschema_rs

from tallygate.assurance.exposure import spellings
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

#: An upstream writes the schema, which may refer to itself or be huge.
MAX_DEPTH = 12
MAX_PLACES = 2000

#: The values that are wanted at a path, the best first.
Offer = Callable[[str], Iterable[Any]]

_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:00:00Z",
    "time": "09:00:00Z",
    "duration": "PT1H",
    "ipv4": "192.0.2.7",
    "ipv6": "2001:db8::7",
    "uuid": "00000000-0000-4000-8000-{:012}",
}


def arguments_for(schema: Json, wanted: Collection[str], offer: Offer, seed: int) -> Json:
    """The required arguments and the `wanted` paths, each with the first value on offer that fits."""
    try:
        made = _Maker(schema, wanted, offer, seed).make(schema, "", 0)
    except (TypeError, AttributeError, LookupError, ValueError, ArithmeticError):
        made = None
    if not isinstance(made, dict):
        raise Refusal("its input schema cannot be read")
    return made


class _Maker:
    def __init__(self, root: Json, wanted: Collection[str], offer: Offer, seed: int) -> None:
        self._root = root
        self._wanted = wanted
        self._offer = offer
        self._seed = seed
        self._places = 0

    def make(self, written: Any, path: str, depth: int) -> Any:
        schema = self._flat(written, depth)
        types = kind if isinstance(kind := schema.get("type", []), list) else [kind]
        prefix = f"{path}." if path else ""
        below = [one.removeprefix(prefix).partition(".")[0] for one in self._wanted if one.startswith(prefix)]
        if "enum" in schema or "const" in schema:
            return self._scalar(schema, path)
        if "array" in types:
            first = [self.make(one, path, depth + 1) for one in schema.get("prefixItems", ())]
            more = min(schema.get("minItems") or 1, schema.get("maxItems", MAX_PLACES)) - len(first)
            return first + [self.make(schema.get("items"), path, depth + 1) for _ in range(more)]
        if "object" in types or "properties" in schema or below or not path:
            members = schema.get("properties", {})
            names = [*schema.get("required", ()), *below] or ([*members][:1] if path in self._wanted else [])
            other = schema.get("additionalProperties")
            return {name: self.make(members.get(name, other), prefix + name, depth + 1) for name in names}
        return self._scalar(schema, path)

    def _flat(self, schema: Any, depth: int) -> Json:
        """With references followed, and the first branch taken that is not null."""
        self._places += 1
        if depth > MAX_DEPTH or self._places > MAX_PLACES:
            most = f"{MAX_DEPTH} levels or {MAX_PLACES:,} places"
            raise Refusal(f"its input schema is too deep or too large: over {most}")
        flat = dict(schema) if isinstance(schema, dict) else {}
        parts = list(flat.pop("allOf", ()))
        if (reference := flat.pop("$ref", None)) is not None:
            parts.append(self._root)
            for step in reference.split("/")[1:]:
                parts[-1] = parts[-1][step]
        for keyword in ("anyOf", "oneOf"):
            parts += [one for one in flat.pop(keyword, ()) if one != {"type": "null"}][:1]
        for part in (self._flat(one, depth + 1) for one in parts):
            joined = {
                "required": [*flat.get("required", ()), *part.get("required", ())],
                "properties": part.get("properties", {}) | flat.get("properties", {}),
            }
            flat = part | flat | {keyword: value for keyword, value in joined.items() if value}
        return flat

    def _scalar(self, schema: Json, path: str) -> Any:
        validator = jsonschema_rs.validator_for(schema, offline=True, validate_formats=True)
        for value in chain(self._offer(path), self._own(schema)):
            if validator.is_valid(value):
                return value
        raise Refusal(f"no value was found that fits its argument {quoted(path)}")

    def _own(self, schema: Json) -> Iterator[Any]:
        yield from schema.get("enum", ())
        yield from (schema[keyword] for keyword in ("const", "default") if schema.get(keyword) is not None)
        if schema.get("format") in _FORMATS:
            yield _FORMATS[schema["format"]].format(self._seed)
        if "pattern" in schema and (text := spellings.matching(schema["pattern"], self._seed)) is not None:
            yield text
        least = min(schema.get("minLength", 0), spellings.MAX_CHARACTERS)
        yield "sample".ljust(least, "s")[: schema.get("maxLength")]
        low: Any = schema.get("minimum", schema.get("exclusiveMinimum", 0))
        high: Any = schema.get("maximum", schema.get("exclusiveMaximum", low + 2))
        step = schema.get("multipleOf", 1)
        yield from (1, low, (math.floor(low / step) + 1) * step, (low + high) / 2, high, False, None)
        yield from schema.get("examples", ())
