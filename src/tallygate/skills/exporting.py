"""Copies of a skill in a client's folder."""

import shutil
from collections.abc import Collection, Mapping
from enum import StrEnum
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tallygate.core.errors import Conflict, quoted
from tallygate.skills import bytecode, folders
from tallygate.skills.loading import Bundle
from tallygate.skills.scripts import mode_of
from tallygate.skills.tree import Tree, Unsafe

Hashes = Mapping[str, str]

_NAMED_IN_A_MESSAGE = 5


class Client(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"

    def folder(self, root: Path) -> Path:
        """Both look in the same place under a project as under the home folder."""
        return root / (".claude" if self is Client.CLAUDE_CODE else ".agents") / "skills"


def differences(copy: Path, wanted: Hashes) -> dict[str, str]:
    """By path: `changed`, `added`, `missing` or `unsafe`. Python's caches are not counted."""
    try:
        tree = folders.gather(copy)
    except Unsafe as unsafe:
        return {unsafe.place: "unsafe"}
    caches = _caches(tree, wanted)
    found = Bundle({path: content for path, content in tree.files.items() if path not in caches}).hashes
    # A file manager's litter is no edit, and a repository's history is.
    repositories = {path: "added" for path in tree.left_out if (copy / path).is_dir()}
    return repositories | {
        path: "added" if path not in wanted else "changed" if path in found else "missing"
        for path in sorted({*found, *wanted})
        if found.get(path) != wanted.get(path)
    }


def clear_caches(copy: Path, wanted: Hashes) -> list[str]:
    """Returns what it deleted. Python writes them again from the source."""
    try:
        caches = _caches(folders.gather(copy), wanted)
    except Unsafe:
        return []
    for path in caches:
        (copy / path).unlink(missing_ok=True)
    return caches


def _caches(tree: Tree, wanted: Hashes) -> list[str]:
    return [path for path, data in tree.files.items() if path not in wanted and bytecode.is_cache(path, data)]


def edits(copy: Path, versions: Collection[Hashes]) -> dict[str, str]:
    """Its differences from whichever of `versions` it is nearest to."""
    return min((differences(copy, hashes) for hashes in versions), key=len)


def export(bundle: Bundle, copy: Path, earlier: Collection[Hashes], *, force: bool) -> Path | None:
    """Replaces a copy of an `earlier` version. With `force` any other too, and returns its backup."""
    if copy.is_symlink() or (copy.exists() and not copy.is_dir()):
        raise Conflict(f"{copy} is a link or a file", code="copy_edited", hint="move it away first")
    backup = None
    if copy.exists() and any(copy.iterdir()):
        found = edits(copy, (bundle.hashes, *earlier))
        if found and not force:
            raise _edited(copy, found)
        backup = _back_up(copy) if found else None
    copy.parent.mkdir(parents=True, exist_ok=True)
    # A client that looks meanwhile sees one whole version or none.
    with TemporaryDirectory(prefix=".tallygate-", dir=copy.parent) as staging:
        new, old = Path(staging, "new"), Path(staging, "old")
        _write(bundle, new)
        if copy.exists():
            copy.rename(old)
        new.rename(copy)
    return backup


def _write(bundle: Bundle, folder: Path) -> None:
    for path, content in bundle.files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        file.chmod(mode_of(content))


def _back_up(copy: Path) -> Path:
    """An archive, because a client would load a second folder as a second skill."""
    names = (f"{copy}.bak{number or ''}" for number in count())
    name = next(name for name in names if not Path(f"{name}.tar.gz").exists())
    return Path(shutil.make_archive(name, "gztar", copy.parent, copy.name))


def _edited(copy: Path, found: Mapping[str, str]) -> Conflict:
    named = [f"{quoted(path)} is {edit}" for path, edit in found.items()][:_NAMED_IN_A_MESSAGE]
    return Conflict(
        f"{copy} has been edited: {', '.join(named)}",
        code="copy_edited",
        hint="add it as a new version, or pass --force to replace it and keep a backup",
    )
