"""The members that /openapi.json allows in a request, each with a value that is likely to pass."""

_PLAIN = {"string": "a", "integer": 1, "number": 1, "boolean": True}
_MAX_DEPTH = 6


def members(document, route):
    """One object for each member at any depth, which holds it and only what is required beside it."""
    method, path = route.replace(":path}", "}").split()
    operation = document["paths"].get(path, {}).get(method.lower(), {})
    schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    return [
        (value, path) for value, path in _examples(document, schema, ()) if path and isinstance(value, dict)
    ]


def _examples(document, schema, path):
    """Pairs of a value and the path of the member that it is about. The first is the smallest."""
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from _examples(document, choice, path)
    elif len(path) < _MAX_DEPTH and schema.get("type") == "array":
        yield from (([item], at) for item, at in _examples(document, schema.get("items", {}), (*path, 0)))
    elif len(path) < _MAX_DEPTH and schema.get("type") == "object":
        named = schema.get("additionalProperties")
        properties = schema.get("properties") or {"a": named if isinstance(named, dict) else {}}
        each = {name: list(_examples(document, child, (*path, name))) for name, child in properties.items()}
        least = {name: each[name][0][0] for name in schema.get("required", ())}
        yield least, path
        yield from ((least | {name: value}, at) for name, found in each.items() for value, at in found)
    elif schema.get("type") != "null":
        yield schema.get("default") or schema.get("enum", [_PLAIN.get(schema.get("type"), "a")])[0], path
