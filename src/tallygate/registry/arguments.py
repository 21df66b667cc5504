"""The arguments that a tool's input schema declares. As in a contract, a path passes through lists."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tallygate.core.jsonio import Json

#: An upstream writes the schema, which may refer to itself or be huge.
MAX_DEPTH = 6
MAX_ARGUMENTS = 500
MAX_BRANCHES = 50
#: Each of an argument's members repeats its path.
MAX_PATH_CHARACTERS = 256
_MAX_REFERENCE_CHARACTERS = 1024


def referred(root: Any, reference: Any) -> Any:
    """What a `$ref` points at in its own schema, or None."""
    if not (
        isinstance(reference, str) and reference[:1] == "#" and len(reference) <= _MAX_REFERENCE_CHARACTERS
    ):
        return None
    found = root
    for step in reference.split("/")[1:]:
        if isinstance(found, list):
            found = found[int(step)] if step.isdecimal() and int(step) < len(found) else None
        else:
            found = found.get(step) if isinstance(found, dict) else None
    return found


class Shape:
    """One place in the arguments, with every schema that may describe it."""

    def __init__(self, root: Any, schemas: list[Any]) -> None:
        self._root = root
        self.schemas: list[Json] = []
        waiting, seen = list(schemas), set()
        while waiting and len(self.schemas) < MAX_BRANCHES:
            schema = waiting.pop()
            if isinstance(schema, dict) and id(schema) not in seen:
                seen.add(id(schema))
                self.schemas.append(schema)
                waiting += [schema.get("items"), referred(root, schema.get("$ref"))]
                for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
                    waiting += (
                        branches[:MAX_BRANCHES] if isinstance(branches := schema.get(keyword), list) else []
                    )

    @classmethod
    def of(cls, tool: Json) -> "Shape":
        return cls(tool.get("inputSchema"), [tool.get("inputSchema")])

    def names(self) -> list[str]:
        """One more than are considered, if there are that many."""
        every = (name for members in self._members() for name in members)
        return list(dict.fromkeys(islice(every, MAX_ARGUMENTS + 1)))

    def says(self, keyword: str) -> set[str]:
        """Every word that it has under a keyword such as `type` or `format`."""
        values = [schema.get(keyword) for schema in self.schemas]
        flat = (
            one for value in values for one in (value[:MAX_BRANCHES] if isinstance(value, list) else [value])
        )
        return {word for word in flat if isinstance(word, str)}

    def may_have(self, path: str) -> bool:
        """An object that declares no members may have any."""
        shapes = [self]
        while shapes:
            if not path or any(shape._has(path) or shape._is_open() for shape in shapes):
                return True
            name, _, path = path.partition(".")
            members = (shape._member(one) for shape in shapes for one in shape._matching(name))
            shapes = list(islice(members, MAX_ARGUMENTS))
        return False

    def leaves(self) -> dict[str, "Shape"]:
        """By path. One whose own members were too deep, too long or too many to list still has `names`."""
        found: dict[str, Shape] = {}
        level = list(self._children(""))
        for depth in range(1, MAX_DEPTH + 1):
            deeper: list[tuple[str, Shape]] = []
            for path, shape in level:
                room = MAX_ARGUMENTS - len(found) - len(level) - len(deeper)
                names = shape.names() if depth < MAX_DEPTH else []
                if 0 < len(names) <= room and len(path) + max(map(len, names)) < MAX_PATH_CHARACTERS:
                    deeper += shape._children(f"{path}.")
                else:
                    found[path] = shape
            level = deeper
        return found

    def _children(self, prefix: str) -> Iterator[tuple[str, "Shape"]]:
        return ((prefix + name, self._member(name)) for name in self.names())

    def _has(self, name: str) -> bool:
        return any(name in members for members in self._members())

    def _matching(self, name: str) -> list[str]:
        return self.names() if name == "*" else [name] if self._has(name) else []

    def _member(self, name: str) -> "Shape":
        return Shape(self._root, [members.get(name) for members in self._members()])

    def _members(self) -> list[Json]:
        return [members for s in self.schemas if isinstance(members := s.get("properties"), dict)]

    def _is_open(self) -> bool:
        others = [schema.get("additionalProperties", "properties" not in schema) for schema in self.schemas]
        types = self.says("type") - {"array", "null"}
        return not self.names() and False not in others and (not types or "object" in types)
