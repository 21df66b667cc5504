"""Turns each client's variables, and the secrets that stand in its file, into the gateway's `${VAR}`."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from tallygate.clients.entries import Entry
from tallygate.core import secrecy
from tallygate.core.errors import Refusal

_REFERENCE = re.compile(r"\$\{([^}]*)\}")
_VARIABLE = re.compile(r"(?:env:)?(?P<name>[A-Za-z_]\w*)(?::-(?P<default>.*))?", re.ASCII)
_EDITOR_ONLY = re.compile(r"(command|config|workspaceFolder):.*|(relativeF|f)ile\w*|lineNumber|selectedText")
_PROJECT_FOLDER = ("workspaceFolder", "workspaceRoot", "workspaceFolderBasename", "cwd", "CLAUDE_PROJECT_DIR")
#: Names that would pick up some other secret from the gateway's environment.
_TOO_COMMON = re.compile(r"(API|ACCESS|AUTH|BEARER|CLIENT|SECRET|OPENAI|ANTHROPIC|TALLYGATE)_.*|[^_]*")
#: Finished pieces stand in a text as private-use characters, so that none is taken for a secret.
_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U000ffffd]")


@dataclass(frozen=True)
class Variable:
    name: str
    server: str
    #: Where a person finds the value.
    source: str


def referenced(text: str) -> set[str]:
    return {found["name"] for inner in _REFERENCE.findall(text) if (found := _VARIABLE.fullmatch(inner))}


class Rewriter:
    """For one entry. No variable that it makes up has a name in `taken`."""

    def __init__(self, entry: Entry, server: str, taken: Collection[str], *, hides: bool = True) -> None:
        """Unless it `hides` them, secrets stay as they are written."""
        self._hides = hides
        self.needed: dict[str, Variable] = {}
        self.notes: list[str] = []
        self._entry = entry
        self._server = server
        self._taken = taken
        self._pieces: list[str] = []
        self._made_up: dict[str, str] = {}

    def value(self, section: str, name: str, text: str) -> str:
        replace = self._hiding(f"{section}.{name}", name)
        return self._finish(secrecy.in_value(name, self._marked(text, name), replace))

    def text(self, setting: str, text: str) -> str:
        return self._finish(secrecy.in_text(self._marked(text), self._hiding(setting, "token")))

    def arguments(self, arguments: Iterable[str], own_variables: Collection[str]) -> list[str]:
        """A reference to one of the server's `own_variables` is for the program to expand."""

        def mark(found: re.Match[str]) -> str:
            if not self._entry.expands_arguments or found[1] in own_variables:
                return self._mark(f"${found[0]}")
            return self._mark(self._translate(found[1], ""))

        marked = [_REFERENCE.sub(mark, argument) for argument in arguments]
        return [self._finish(text) for text in secrecy.in_arguments(marked, self._hiding("args", "token"))]

    def reference(self, name: str, source: str) -> str:
        self.needed.setdefault(name, Variable(name, self._server, source))
        return f"${{{name}}}"

    def new_variable(self, label: str, identity: str, source: str) -> str:
        """The same `identity`, such as a secret that is used twice, gets the same variable."""
        if identity not in self._made_up:
            own, prefix = _constant(label), _constant(self._server)
            long = own if own.startswith(f"{prefix}_") else f"{prefix}_{own}"
            if not long[0].isalpha() or long.startswith(("OPENAI_", "ANTHROPIC_")):
                long = f"MCP_{long}"
            first = [own] if own == label and not _TOO_COMMON.fullmatch(own) and own[0].isalpha() else []
            choices = chain(first, [long], (f"{long}_{number}" for number in count(2)))
            self._made_up[identity] = next(
                name for name in choices if name not in self._taken and name not in self.needed
            )
        return self.reference(self._made_up[identity], source)

    def _hiding(self, setting: str, default_label: str) -> secrecy.Replace:
        def hide(name: str, secret: str) -> str:
            if _MARK.search(secret):
                return secrecy.in_text(secret, hide)
            part = "" if name == default_label else f"the {name.lstrip('-') or 'secret'} in "
            return self._mark(self.new_variable(name or default_label, secret, part + setting))

        return hide if self._hides else lambda _name, secret: secret

    def _marked(self, text: str, name: str = "") -> str:
        return _REFERENCE.sub(lambda found: self._mark(self._translate(found[1], name)), text)

    def _mark(self, piece: str) -> str:
        self._pieces.append(piece)
        return chr(_FIRST_MARK + len(self._pieces) - 1)

    def _finish(self, text: str) -> str:
        return text.translate(dict(enumerate(self._pieces, _FIRST_MARK)))

    def _translate(self, inner: str, setting: str) -> str:
        if (known := self._predefined(inner)) is not None:
            return known
        if inner.startswith("input:"):
            return self._input(inner.removeprefix("input:"))
        if _EDITOR_ONLY.fullmatch(inner):
            raise Refusal(f"only the editor knows the value of ${{{inner}}}")
        found = _VARIABLE.fullmatch(inner)
        if found is None:
            return f"$${{{inner}}}"
        name, default = found["name"], found["default"]
        if default == "" or (default and not _is_secret(f"{setting} {name}", default)):
            return f"${{{name}:-{default}}}"
        return self.reference(name, "the client's environment")

    def _input(self, name: str) -> str:
        prompt = self._entry.inputs.get(name, {})
        default = prompt.get("default")
        if isinstance(default, str) and not prompt.get("password") and not _is_secret(name, default):
            return default
        label = _constant(name) if secrecy.is_secret_name(name) else name
        return self.new_variable(label, f"input:{name}", f"what VS Code asks for as {name!r}")

    def _predefined(self, name: str) -> str | None:
        if name not in _PROJECT_FOLDER:
            return {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}.get(name)
        folder = self._entry.project or Path.cwd()
        if self._entry.project is None:
            self.notes.append(f"the file belongs to no project, so ${{{name}}} became {folder}")
        return folder.name if name.endswith("Basename") else str(folder)


def _is_secret(name: str, value: str) -> bool:
    return any(secrecy.in_value(word, value, lambda *_: "") != value for word in name.split())


def _constant(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[^A-Z0-9]+", "_", words.upper()).strip("_") or "VALUE"
