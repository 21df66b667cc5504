"""Which of a skill's files can be run, and by what."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from tallygate.core.findings import Finding, Severity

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
_ONLY_PARSE = {
    "python3": ("-c", "import sys; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')"),
    "bash": ("-n",),
    "node": ("--check",),
    "ruby": ("-c",),
    "perl": ("-c",),
}


def interpreter(path: str) -> tuple[str, ...]:
    """Empty for a script that names its own."""
    return _INTERPRETERS.get(PurePosixPath(path).suffix.lower(), ())


def parser(path: str) -> tuple[str, ...]:
    """The command that checks its syntax. Empty for a script that names its own interpreter."""
    return (*program, *_ONLY_PARSE[program[0]]) if (program := interpreter(path)) else ()


def among(files: Mapping[str, bytes]) -> list[str]:
    return [path for path, content in files.items() if interpreter(path) or content.startswith(b"#!")]


def check_line_ends(files: Mapping[str, bytes]) -> Iterator[Finding]:
    """A shell takes the carriage return for part of a word, and the kernel for part of the `#!` line."""
    for path in among(files):
        if interpreter(path) in ((), ("bash",)) and files[path].partition(b"\n")[0].endswith(b"\r"):
            message = "has Windows line ends, so it will not run as written: save it with LF"
            yield Finding("line_ends", Severity.NOTE, path, message)


def mode_of(content: bytes) -> int:
    """A file's mode is no part of the digest, so it follows from the content."""
    return 0o755 if content.startswith(b"#!") else 0o644
