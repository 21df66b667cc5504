"""The folder that holds the secrets and, by default, the database."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tallygate.core.errors import Refusal


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> Self:
        state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
        return cls(Path(os.environ.get("TALLYGATE_HOME") or state / "tallygate").expanduser().absolute())

    def folder(self, name: str) -> Path:
        """A folder inside the home, made private to its owner if it is new."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    @property
    def moved(self) -> Path:
        """Marks the SQLite file as left behind: a switch or a revocation in it would reach no gateway."""
        return self.path / "tallygate.db.moved"

    def database_url(self) -> str:
        if url := os.environ.get("TALLYGATE_DATABASE_URL"):
            return url
        if self.moved.exists():
            hint = f"set TALLYGATE_DATABASE_URL, or delete {self.moved} to use the old SQLite file"
            raise Refusal("this home's database was moved to PostgreSQL", code="moved", hint=hint)
        return f"sqlite:///{self.folder('.') / 'tallygate.db'}"


def write_private(path: Path, content: bytes) -> None:
    """Replaces a file in one step, with mode 0600."""
    _draft(path, content).replace(path)


def read_or_create(path: Path, make: Callable[[], bytes]) -> bytes:
    """Of several processes that start at once, one writes the file and all read the same bytes."""
    if not path.exists():
        draft = _draft(path, make())
        with suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()
    return path.read_bytes()


def _draft(path: Path, content: bytes) -> Path:
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft", delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    return Path(draft.name)
