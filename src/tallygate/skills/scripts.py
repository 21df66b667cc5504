"""Which of a skill's files can be run, and by what."""

from collections.abc import Mapping
from pathlib import PurePosixPath

_INTERPRETERS = {
    ".py": ("python3",),
    ".sh": ("bash",),
    ".bash": ("bash",),
    ".js": ("node",),
    ".mjs": ("node",),
    ".cjs": ("node",),
    ".rb": ("ruby",),
    ".pl": ("perl",),
}


def interpreter(path: str) -> tuple[str, ...]:
    """Empty for a script that names its own."""
    return _INTERPRETERS.get(PurePosixPath(path).suffix.lower(), ())


def among(files: Mapping[str, bytes]) -> list[str]:
    return [path for path, content in files.items() if interpreter(path) or content.startswith(b"#!")]


def mode_of(content: bytes) -> int:
    """A file's mode is no part of the digest, so it follows from the content."""
    return 0o755 if content.startswith(b"#!") else 0o644
