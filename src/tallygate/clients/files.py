"""Reads and changes the files that people keep by hand."""

import difflib
import json
import tomllib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import json5

from tallygate.core import secrecy
from tallygate.core.errors import Conflict, Refusal, TooLarge
from tallygate.core.jsonio import Json
from tallygate.store.home import write_private

MAX_FILE_BYTES = 64 * 2**20
_BOM = "\ufeff"


def read_text(path: Path) -> str:
    """Line ends and a byte order mark are kept, so that an edit changes nothing else."""
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(f"{path} is over {MAX_FILE_BYTES >> 20} MiB")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{path}:{line}: this is not UTF-8 text", hint="save the file as UTF-8") from None


def is_toml(path: Path) -> bool:
    return ".toml" in map(str.lower, path.suffixes)


def parse(path: Path, text: str) -> Json:
    value = value_of(path, text)
    if not isinstance(value, dict):
        raise Refusal(f"{path} does not hold a JSON object", code="invalid_file")
    return value


def value_of(path: Path, text: str) -> object:
    """TOML, or JSON with comments and trailing commas. No message quotes the file, which holds secrets."""
    text = text.removeprefix(_BOM)
    try:
        return tomllib.loads(text) if is_toml(path) else _parse_json(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        kind = "TOML" if is_toml(path) else "JSON"
        raise Refusal(
            f"{path} is not valid {kind}: {cause.replace('<string>:', 'line ')}",
            code="invalid_file",
        ) from None


def _parse_json(text: str) -> object:
    # json5 takes seconds for each megabyte, and the files that grow that large are written by programs.
    try:
        return json.loads(text or "{}")
    except ValueError:
        return json5.loads(text, parse_float=str) if text.strip() else {}


@dataclass
class Edit:
    path: Path
    #: None if there is no such file yet.
    before: str | None
    #: The text so far, with plain line ends and no byte order mark.
    text: str

    @classmethod
    def of(cls, path: Path) -> "Edit":
        before = read_text(path) if path.exists() else None
        return cls(path, before, _plain(before))

    @property
    def changes_anything(self) -> bool:
        return self.text != _plain(self.before)

    def diff(self) -> list[str]:
        """Without context, and masked, because the lines around a change may hold secrets."""
        old, new = _plain(self.before).splitlines(), self.text.splitlines()
        lines = list(difflib.unified_diff(old, new, str(self.path), str(self.path), n=0, lineterm=""))
        return lines[:2] + [secrecy.in_text(line, _masked) for line in lines[2:]]

    def back_up(self) -> Path | None:
        if self.before is None:
            return None
        names = (f"{self.path.name}.bak{number or ''}" for number in count())
        backup = next(path for name in names if not (path := self.path.with_name(name)).exists())
        write_private(backup, self.before.encode())
        return backup

    def write(self, *, private: bool = False) -> None:
        """A new file is private to its owner. One that exists keeps its mode, unless `private`."""
        if Edit.of(self.path).before != self.before:
            raise Conflict(f"{self.path} was changed meanwhile", hint="run the command again")
        before, path = self.before or "", self.path.resolve()
        text = self.text.replace("\n", "\r\n") if "\r\n" in before else self.text
        mode = path.stat().st_mode if path.exists() and not private else 0o600
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, (_BOM * before.startswith(_BOM) + text).encode())
        path.chmod(mode)


def _plain(text: str | None) -> str:
    return (text or "").removeprefix(_BOM).replace("\r\n", "\n")


def _masked(_name: str, value: str) -> str:
    return value if "${" in value else "***"
