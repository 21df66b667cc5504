"""Python's caches of compiled scripts. One can be run in place of its source, and nobody can review it.

So a cache is never stored, run or exported, and `verify` deletes it from a copy before it vouches for that.
"""

from pathlib import PurePosixPath

#: In a header, these tie it to a hash that anybody can write. Running a script never leaves such a file.
_BY_HASH = (b"\1\0\0\0", b"\3\0\0\0")


def is_cache(path: str, content: bytes) -> bool:
    """Any other bytecode is one of the skill's files, which is pinned and put to the reviewer."""
    file = PurePosixPath(path)
    return file.parent.name == "__pycache__" and file.suffix == ".pyc" and content[4:8] not in _BY_HASH
