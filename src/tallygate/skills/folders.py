"""Reads a folder into memory, following no link inside it."""

import os
import stat
from pathlib import Path

from tallygate.skills.tree import Tree, not_a_file


def gather(folder: Path) -> Tree:
    tree = Tree()
    _walk(tree, folder, "")
    return tree


def _walk(tree: Tree, folder: Path, prefix: str) -> None:
    for entry in sorted(folder.iterdir()):
        if (path := tree.admit(prefix + entry.name)) is None:
            continue
        status = entry.lstat()
        if stat.S_ISDIR(status.st_mode):
            _walk(tree, entry, f"{path}/")
        elif stat.S_ISREG(status.st_mode):
            with open(entry, "rb", opener=_open_plainly) as file:
                tree.add(path, status.st_size, file.read)
        else:
            raise not_a_file(path)


def _open_plainly(path: str, flags: int) -> int:
    """The entry may have become a link or a pipe since it was looked at."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
