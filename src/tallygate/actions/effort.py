"""Whether it is cheap to say why arguments do not fit a schema.

The validator finds that out in linear time. To say why, it lists every error of every branch, so a schema
that refers to itself doubles the work and the memory with each level of the arguments.
"""

from collections.abc import Iterator
from typing import Any

from tallygate.registry.arguments import referred

#: Each holds one value against one part of the schema.
MAX_STEPS = 10_000

_ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas", "dependencies")
_ON_ITS_MEMBERS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames"),
)
_BY_NAME = ("dependentSchemas", "dependencies", "patternProperties")


def is_explainable(root: Any, arguments: Any) -> bool:
    """It counts too many steps where it cannot tell, as for a reference that it cannot follow."""
    waiting, steps = [iter([(root, arguments)])], 0
    while waiting and steps <= MAX_STEPS:
        if (pair := next(waiting[-1], None)) is None:
            waiting.pop()
            continue
        steps += 1
        if isinstance(pair[0], dict):
            waiting.append(_applied(root, *pair))
    return not waiting


def _applied(root: Any, schema: dict[str, Any], value: Any) -> Iterator[tuple[Any, Any]]:
    for keyword in schema.keys() & {"$ref", "$dynamicRef", "$recursiveRef"}:
        found = referred(root, schema[keyword])
        yield schema if found is None else found, value
    yield from ((part, value) for part in _parts(schema, _ON_THE_VALUE))
    if isinstance(value, dict) and isinstance(properties := schema.get("properties"), dict):
        yield from ((properties.get(name), member) for name, member in value.items())
    if isinstance(value, dict | list):
        for part in _parts(schema, _ON_ITS_MEMBERS):
            yield from ((part, member) for member in (value.values() if isinstance(value, dict) else value))


def _parts(schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[Any]:
    for keyword in schema.keys() & keywords:
        held = schema[keyword]
        if keyword in _BY_NAME and isinstance(held, dict):
            yield from held.values()
        else:
            yield from held if isinstance(held, list) else [held]
