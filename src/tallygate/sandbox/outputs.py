"""Takes files out of a workspace. No link is ever followed, and only checked bytes are kept."""

import asyncio
import hashlib
import mimetypes
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice

from msgspec import Struct

from tallygate.config.sandbox import Outputs
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.core.labels import Trust
from tallygate.egress import malware
from tallygate.sandbox.job import MB
from tallygate.scan import PASSWORDS, PERSONAL_DATA, SECRETS

#: So many of a workspace's entries are looked at, and so many of those withheld are named.
MAX_ENTRIES = 20_000
MAX_NAMED = 100
MAX_DEPTH = 16

_PLAIN_PATH = re.compile(r"\w[\w .,+=()@-]*(/\w[\w .,+=()@-]*)*")
#: How the content begins, by ending. Any other ending must be UTF-8 text.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
    "pdf": rb"%PDF-",
    "gz": rb"\x1f\x8b",
    "parquet": rb"PAR1",
    **dict.fromkeys(("jpg", "jpeg"), rb"\xff\xd8\xff"),
    **dict.fromkeys(("zip", "docx", "xlsx", "pptx"), rb"PK\x03\x04"),
}


class File(Struct, frozen=True):
    #: Relative, and safe to join to a folder.
    path: str
    data: bytes
    sha256: str
    media_type: str
    is_text: bool
    #: The kinds that are in it, where the profile only flags them.
    personal_data: list[str]
    trust: Trust = Trust.UNTRUSTED

    def summary(self) -> Json:
        """All but the content."""
        names = ("path", "sha256", "media_type", "personal_data", "trust")
        return {name: getattr(self, name) for name in names} | {"size": len(self.data)}


class Withheld(Struct, frozen=True):
    path: str
    #: path, link, special, unreadable, type, size, count, secret, personal_data, or the scanner's code.
    reason: str


async def collect(
    workspace: int, patterns: Sequence[str], rules: Outputs, clamd: str | None
) -> tuple[list[File], list[Withheld]]:
    files, withheld = await asyncio.to_thread(_collect, workspace, patterns, rules) if patterns else ([], [])
    clean = []
    for file in files:
        try:
            if clamd:
                await malware.check(clamd, file.data)
            clean.append(file)
        except Refusal as refusal:
            withheld.append(Withheld(file.path, refusal.code))
    return clean, withheld[:MAX_NAMED]


def _collect(workspace: int, patterns: Sequence[str], rules: Outputs) -> tuple[list[File], list[Withheld]]:
    files: list[File] = []
    withheld: list[Withheld] = []
    room = rules.max_mb * MB
    entries = _walk(workspace, "")
    for folder, path, found in islice(entries, MAX_ENTRIES):
        if stat.S_ISDIR(found.st_mode) or not any(fnmatchcase(path, pattern) for pattern in patterns):
            continue
        checked: File | str | None = _unfit(path, found, rules, room, len(files))
        if checked is None:
            # What is read counts even if it is withheld, which bounds the work.
            room -= found.st_size
            checked = _read(folder, path, found.st_size, rules)
        if isinstance(checked, File):
            files.append(checked)
        else:
            withheld.append(Withheld(ascii(path)[1:-1] if checked == "path" else path, checked))
    if next(entries, None):
        withheld.insert(0, Withheld("*", "count"))
    return files, withheld


def _walk(folder: int, prefix: str) -> Iterator[tuple[int, str, os.stat_result]]:
    """A folder that its owner may not read, or that is nested too deeply, is passed over."""
    with suppress(PermissionError):
        for name in sorted(os.listdir(folder)):
            found = os.stat(name, dir_fd=folder, follow_symlinks=False)
            yield folder, prefix + name, found
            if stat.S_ISDIR(found.st_mode) and found.st_mode & stat.S_IRUSR and prefix.count("/") < MAX_DEPTH:
                inner = _open(folder, name, os.O_DIRECTORY)
                try:
                    yield from _walk(inner, f"{prefix}{name}/")
                finally:
                    os.close(inner)


def _unfit(path: str, found: os.stat_result, rules: Outputs, room: int, taken: int) -> str | None:
    faults = {
        "path": not _PLAIN_PATH.fullmatch(path),
        "link": stat.S_ISLNK(found.st_mode) or found.st_nlink > 1,
        "special": not stat.S_ISREG(found.st_mode),
        "unreadable": not found.st_mode & stat.S_IRUSR,
        "type": _ending(path) not in rules.types,
        "size": found.st_size > room,
        "count": taken >= rules.max_files,
    }
    return next((reason for reason, applies in faults.items() if applies), None)


def _read(folder: int, path: str, size: int, rules: Outputs) -> File | str:
    with open(path.rpartition("/")[2], "rb", opener=partial(_open, folder)) as file:
        data = file.read(size)
    signature = _SIGNATURES.get(_ending(path))
    if not (re.match(signature, data) if signature else _is_text(data)):
        return "type"
    if any(SECRETS.find(data)) or any(PASSWORDS.find(data)):
        return "secret"
    personal = sorted({spot.kind for spot in PERSONAL_DATA.find(data)})
    if personal and rules.personal_data == "withhold":
        return "personal_data"
    media_type = mimetypes.guess_type(path)[0] or ("application/octet-stream" if signature else "text/plain")
    return File(path, data, hashlib.sha256(data).hexdigest(), media_type, not signature, personal)


def _open(folder: int, name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)


def _ending(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()  # noqa: PTH122


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False
