"""A project's dependency files on disk."""

import os
from collections.abc import Iterator
from pathlib import Path

from tallygate.core.errors import NotFound, Refusal, TooLarge, quoted
from tallygate.supply.readers.files import MAX_FILE_BYTES, is_read

MAX_PROJECT_BYTES = 256 * 2**20

#: What pip's `-r` is used to include.
_INCLUDABLE = (".txt", ".in")


def gather(path: Path) -> dict[str, bytes]:
    """From a folder, or from one file."""
    if path.is_dir():
        found = {file.relative_to(path).as_posix(): file for file in _walk(path)}
    elif not path.is_file():
        raise NotFound(f"there is no file or folder {quoted(path, 300)}")
    elif is_read(name := path.name) or is_read(name := f"{path.absolute().parent.name}/{name}"):
        found = {name: path}
    else:
        hint = "keep the name that its tool gave it, like requirements.txt, uv.lock or package-lock.json"
        raise Refusal(f"{quoted(path.name)} is not a kind of file that is read", hint=hint)
    files, room = {}, MAX_PROJECT_BYTES
    for name, file in found.items():
        if is_read(name) or name.endswith(_INCLUDABLE):
            with file.open("rb") as opened:
                content = opened.read(MAX_FILE_BYTES + 1)
            files[os.fsencode(name).decode(errors="replace")] = content
            if (room := room - len(content)) < 0:
                raise TooLarge(
                    f"the folder has over {MAX_PROJECT_BYTES >> 20} MiB to read", hint="name a lock file"
                )
    return files


def _walk(folder: Path) -> Iterator[Path]:
    """Leaves out installed packages, hidden folders and links to folders."""
    for entry in folder.iterdir():
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not (
            entry.is_symlink() or entry.name.startswith(".") or _is_installed(entry)
        ):
            yield from _walk(entry)


def _is_installed(folder: Path) -> bool:
    return folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()
