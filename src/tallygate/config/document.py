"""Reads YAML into plain values, remembering the line of each.

Every scalar stays text until the schema says what it is, so `no`, `1.10` and `0.1` mean what was typed.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from tallygate.core.errors import Refusal

Where = tuple[str | int, ...]

MAX_FILE_BYTES = 16 * 2**20
MAX_VALUES = 1_000_000
_VARIABLE = re.compile(r"\$(\$?)\{([^}]*)\}")


@dataclass(frozen=True)
class Problem:
    file: str
    line: int
    setting: str
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        parts = (f"{self.file}:{self.line}", self.setting, self.message)
        return ": ".join(filter(None, parts)) + (f" ({self.hint})" if self.hint else "")


class ConfigError(Refusal):
    code = "invalid_config"

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class UnsetVariables(ConfigError):
    """The file itself may be sound, and work in another environment."""


class Document:
    def __init__(
        self,
        path: Path,
        environ: Mapping[str, str] | None,
        skip: Collection[str] = (),
        *,
        content: bytes | None = None,
    ) -> None:
        """`skip` names settings to leave out with their variables: `NAME`, or a tenant's as `tenants/NAME`.

        With no `environ`, variables stay as they are written. With `content`, `path` only names it.
        """
        self.path = path
        self._environ = environ
        self._skip = skip
        self._lines: dict[Where, int] = {(): 1}
        self._problems: list[Problem] = []
        self._unset: list[Problem] = []
        try:
            root = self._compose(self._load() if content is None else content)
            self.value = None if root is None else self._read(root, ())
        except RecursionError:
            raise ConfigError(
                [self.problem((), "the file is nested too deeply, or refers to itself")]
            ) from None
        if self._problems or self._unset:
            raise (ConfigError if self._problems else UnsetVariables)(self._problems + self._unset)

    def has(self, where: Where) -> bool:
        return where in self._lines

    def problem(self, where: Where, message: str, hint: str | None = None) -> Problem:
        """Placed at the longest part of `where` that the file has."""
        known = next(where[:size] for size in range(len(where), -1, -1) if where[:size] in self._lines)
        return Problem(str(self.path), self._lines[known], ".".join(map(str, known)), message, hint)

    def _load(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise Refusal(f"cannot read {self.path}: {error.strerror}", code="invalid_config") from None

    def _compose(self, content: bytes) -> Node | None:
        if len(content) > MAX_FILE_BYTES:
            raise ConfigError([self.problem((), f"the file is over {MAX_FILE_BYTES >> 20} MiB")])
        try:
            root: Node | None = YAML(typ="safe", pure=True).compose(content)
        except YAMLError as error:
            raise ConfigError([_syntax_problem(self.path, content, error)]) from None
        return root

    def _read(self, node: Node, where: Where) -> Any:
        if len(self._lines) > MAX_VALUES:
            raise ConfigError([self.problem(where, f"the file has over {MAX_VALUES:,} values")])
        if isinstance(node, MappingNode):
            return self._read_mapping(node, where)
        if isinstance(node, SequenceNode):
            self._lines.update({(*where, i): item.start_mark.line + 1 for i, item in enumerate(node.value)})
            return [self._read(item, (*where, i)) for i, item in enumerate(node.value)]
        if str(node.tag).endswith(":null"):
            return None
        if self._environ is None:
            return node.value
        return expanded(node.value, self._environ, lambda name: self._note_unset(name, where))

    def _read_mapping(self, node: MappingNode, where: Where) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        level = "tenants/" if where[:-1] == ("tenants",) else ""
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = key.value if isinstance(key.value, str) else "?"
            if name == "<<":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(source, MappingNode):
                        inherited = self._read_mapping(source, where) | inherited
            elif (where and not level) or level + name not in self._skip:
                self._lines[*where, name] = key.start_mark.line + 1
                if name in own:
                    self._problems.append(self.problem((*where, name), "this is set twice", "keep one"))
                own[name] = self._read(value, (*where, name))
        return inherited | own

    def _note_unset(self, name: str, where: Where) -> None:
        hint = f"export it, or give a default: ${{{name}:-value}}"
        self._unset.append(self.problem(where, f"the environment variable {name} is not set", hint))


def expanded(text: str, environ: Mapping[str, str], on_unset: Callable[[str], None]) -> str:
    def meant(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        name, has_default, default = found[2].partition(":-")
        value = environ.get(name)
        if not value and not has_default:
            on_unset(name)
        return value or default

    # Past the last brace, each `${` would start another search to the end.
    closed = text.rfind("}") + 1
    return _VARIABLE.sub(meant, text[:closed]) + text[closed:]


def _syntax_problem(path: Path, content: bytes, error: YAMLError) -> Problem:
    """Built from the error's parts, because its own text quotes the line, which may hold a secret."""
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        line = content.count(b"\n", 0, getattr(error, "position", 0)) + 1
        return Problem(str(path), line, "", "this is not readable text", "save the file as UTF-8")
    cause = getattr(error, "problem", "")
    lines = content.decode(errors="replace").splitlines()
    text = "".join(lines[mark.line : mark.line + 1])
    hint = "check the indentation, quotes and brackets here and on the line before"
    if "\t" in text:
        hint = "indent with spaces, not tabs"
    elif re.search(r"[\xa0\u3000：“”]", "".join(lines[max(mark.line - 1, 0) : mark.line + 1])):
        hint = "this line or the one before has a no-break or wide space, colon or quote: type a plain one"
    elif "${" in text or "*" in text:
        hint = "put quotes around text that has ${...} or * in it"
    return Problem(str(path), mark.line + 1, "", f"this is not valid YAML: {cause}", hint)
