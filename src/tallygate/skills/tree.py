"""A skill's files as they are gathered from a folder or an archive, with the rules for their names."""

import unicodedata
from collections.abc import Callable

from tallygate.core.characters import is_invisible
from tallygate.core.errors import Refusal, quoted

INSTRUCTIONS = "SKILL.md"
#: These two are the limits of Skills over MCP.
MAX_FILES = 512
MAX_BYTES = 16 * 2**20
#: Folders and what is left out count too, so that a walk always ends soon.
MAX_ENTRIES = 8 * MAX_FILES
MAX_PATH_BYTES = 255
_PLAIN_PATHS = "a path is relative, and has no '..', ':' or backslash"
_LITTER = frozenset({".git", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


class Unsafe(Refusal):
    """The files could not be unpacked safely, so none of them is used."""

    def __init__(self, place: str, problem: str, code: str, hint: str | None = None) -> None:
        super().__init__(f"{quoted(place)} {problem}", code=code, hint=hint)
        self.place = place


def not_a_file(place: str) -> Unsafe:
    return Unsafe(place, "is a link, a device or a pipe", "not_a_file", "put the file itself in its place")


def too_large(place: str) -> Unsafe:
    return Unsafe(place, f"takes the skill over {MAX_BYTES >> 20} MiB", "skill_too_large")


class Tree:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        #: What an archiver, a file manager or Git put there.
        self.left_out: list[str] = []
        self._room = MAX_BYTES
        self._entries = 0
        #: By the name as a file system that ignores case sees it: the spelling, and whether it is a folder.
        self._taken: dict[str, tuple[str, bool]] = {}

    def admit(self, name: str) -> str | None:
        """The entry's path in the tree, or None if it is no part of a skill."""
        self._entries += 1
        if self._entries > MAX_ENTRIES:
            raise Unsafe(name, f"takes the skill over {MAX_ENTRIES:,} entries", "too_many_files")
        parts = _parts(name)
        if any(part in _LITTER or part.startswith("._") for part in parts):
            self.left_out.append("/".join(parts))
            return None
        return "/".join(parts) or None

    def add(self, path: str, size: int, read: Callable[[int], bytes]) -> None:
        """`size` is only what the source claims, so `read` is given a bound too."""
        if len(self.files) >= MAX_FILES:
            raise Unsafe(path, f"takes the skill over {MAX_FILES} files", "too_many_files")
        self._claim(path)
        if size > self._room or len(content := read(self._room + 1)) > self._room:
            raise too_large(path)
        self._room -= len(content)
        self.files[path] = content

    def _claim(self, path: str) -> None:
        parts = path.split("/")
        for depth in range(1, len(parts) + 1):
            spelling, is_folder = "/".join(parts[:depth]), depth < len(parts)
            key = "/".join(part.rstrip(". ") for part in parts[:depth])
            key = unicodedata.normalize("NFD", key).casefold()
            other = self._taken.get(key)
            if other and not (is_folder and other == (spelling, True)):
                raise Unsafe(spelling, f"would overwrite {quoted(other[0])}", "duplicate_name", "rename one")
            self._taken[key] = (spelling, is_folder)


def _parts(name: str) -> list[str]:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    # Windows drops the dots and spaces that end a name, and reads a colon as a drive or a stream.
    if name.startswith("/") or any(not part.strip(". ") or {":", "\\"} & set(part) for part in parts):
        raise Unsafe(name, "could lead out of the skill's folder", "path_escape", _PLAIN_PATHS)
    if any(is_invisible(c) and unicodedata.category(c) != "Zs" for c in name):
        raise Unsafe(name, "has an invisible character in its name, or is not named in UTF-8", "bad_name")
    if len(name.encode()) > MAX_PATH_BYTES:
        raise Unsafe(name, f"has a path of over {MAX_PATH_BYTES} bytes", "bad_name")
    return parts
