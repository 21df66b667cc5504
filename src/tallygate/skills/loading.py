"""From a path or an upload to a skill's files, and from those to a skill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from tallygate.config.document import Document
from tallygate.config.fields import Section
from tallygate.config.loader import validate
from tallygate.config.manifests import Manifest
from tallygate.core.errors import NotFound, Refusal, TooLarge, quoted
from tallygate.core.jsonio import Json
from tallygate.skills import archives, bytecode, folders, frontmatter
from tallygate.skills.tree import INSTRUCTIONS, Tree

S = TypeVar("S", bound=Section)

MANIFEST = "tallygate.manifest.yaml"
MAX_MANIFEST_BYTES = 65_536


@dataclass(frozen=True)
class Bundle:
    """Files that are safe to unpack. What they say has not been looked at."""

    #: By path from the skill's folder, with `/`. SKILL.md is among them.
    files: Mapping[str, bytes]
    #: The name of the folder that they came in, if there was one.
    folder: str | None = None
    left_out: Sequence[str] = ()

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {path: sha256(content).hexdigest() for path, content in self.files.items()}

    @property
    def digest(self) -> str:
        """What a publisher signs. It is of `sha256sum`'s lines for all but the manifest, which holds it."""
        lines = (f"{self.hashes[path]}  {path}\n" for path in sorted(self.files) if path != MANIFEST)
        return sha256("".join(lines).encode()).hexdigest()

    def manifest(self) -> Manifest:
        """With none, a skill asks for nothing."""
        return self.settings(MANIFEST, Manifest)

    def settings(self, path: str, shape: type[S]) -> S:
        """Reads one of its YAML files. A missing one counts as empty."""
        content = self.files.get(path, b"")
        if len(content) > MAX_MANIFEST_BYTES:
            raise TooLarge(f"{path} is over {MAX_MANIFEST_BYTES >> 10} KiB")
        return validate(Document(Path(path), None, content=content), shape)

    def front_matter(self) -> Json:
        """Has a valid `name` and `description`, or raises `Invalid`."""
        return frontmatter.parse(self.files[INSTRUCTIONS])


def is_skill(folder: Path) -> bool:
    return folder.is_dir() and any(_is_instructions(entry.name) for entry in folder.iterdir())


def read(path: Path) -> Bundle:
    """`path` is a skill's folder, its SKILL.md, or an archive."""
    if _is_instructions(path.name) and path.is_file():
        path = path.parent
    if path.is_file():
        with path.open("rb") as file:
            return unpack(file.read(archives.MAX_ARCHIVE_BYTES + 1))
    if not path.is_dir():
        raise NotFound(f"there is no folder or archive {quoted(path, 300)}")
    if not is_skill(path):
        raise _no_skill(quoted(path, 300), [str(found.parent) for found in path.glob(f"*/{INSTRUCTIONS}")])
    return _bundle(folders.gather(path), "", path.resolve().name)


def unpack(archive: bytes) -> Bundle:
    """The skill may be at the top of the archive, or in folders that hold nothing else."""
    tree = archives.unpack(archive)
    homes = sorted(
        (path[: -len(INSTRUCTIONS)] for path in tree.files if _is_instructions(path.rpartition("/")[2])),
        key=len,
    )
    if not homes or not all(path.startswith(homes[0]) for path in tree.files):
        raise _no_skill("the top of the archive", homes)
    return _bundle(tree, homes[0], Path(homes[0]).name or None)


def _bundle(tree: Tree, prefix: str, folder: str | None) -> Bundle:
    files = {path.removeprefix(prefix): content for path, content in sorted(tree.files.items())}
    caches = [path for path, content in files.items() if bytecode.is_cache(path, content)]
    return Bundle(
        {
            INSTRUCTIONS if _is_instructions(path) else path: files[path]
            for path in files
            if path not in caches
        },
        folder,
        [*(path.removeprefix(prefix) for path in tree.left_out), *caches],
    )


def _is_instructions(name: str) -> bool:
    return name.lower() == INSTRUCTIONS.lower()


def _no_skill(where: str, deeper: Sequence[str]) -> Refusal:
    hint = f"give one skill by itself, like {quoted(min(deeper), 300)}" if deeper else None
    return Refusal(f"there is no {INSTRUCTIONS} in {where}", code="invalid_skill", hint=hint)


def as_text(content: bytes) -> str | None:
    """Exactly, so that encoding it again gives the same digest. None if it is not UTF-8 text."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
