"""Makes a sandbox that root starts run as `nobody`, since the kernel limits no process count of root's.

`nobody` could not reach what was granted, so the calling thread takes a mount namespace of its own, and
there mounts each path where anyone can find it, with its owner's files appearing as `nobody`'s.
"""

import ctypes
import os
import struct
import subprocess
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from tallygate.sandbox.view import Mount

ID = 65534
SWITCH = ("setpriv", f"--reuid={ID}", f"--regid={ID}", "--clear-groups", "--")

#: It is always there, and nothing that this thread starts needs what it covers.
_STAGE = Path("/sys")
_CLONE_NEWNS, _MS_REC, _MS_SLAVE = 0x20000, 0x4000, 0x80000
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_AT_FDCWD, _AT_EMPTY_PATH, _AT_RECURSIVE = -100, 0x1000, 0x8000
_OPEN_TREE_CLONE, _MOVE_MOUNT_F_EMPTY_PATH, _MOUNT_ATTR_IDMAP = 1, 4, 0x100000


def prepare() -> bool:
    """False for an ordinary user, and for a root that a container has left without the means."""
    if os.geteuid() or not _is_mapped():
        return False
    try:
        _call("unshare", _CLONE_NEWNS)
        _call("mount", None, b"/", None, _MS_REC | _MS_SLAVE, None)
        _call("mount", b"tmpfs", bytes(_STAGE), b"tmpfs", 0, b"mode=755")
    except PermissionError:
        return False
    return True


def staged(mount: Mount, number: int) -> Mount:
    """Only on a thread for which `prepare` was true."""
    place, found = _STAGE / str(number), mount.source.stat()
    if mount.source.is_dir():
        place.mkdir()
    else:
        place.touch()
    flags = _OPEN_TREE_CLONE | _AT_RECURSIVE | os.O_CLOEXEC
    with ExitStack() as stack:
        tree = _call("syscall", _OPEN_TREE, _AT_FDCWD, bytes(mount.source), flags)
        stack.callback(os.close, tree)
        # On a file system that cannot map owners, the sandbox has only the rights of anyone.
        with suppress(OSError):
            mapping = struct.pack("4Q", _MOUNT_ATTR_IDMAP, 0, 0, _mapping(found.st_uid, found.st_gid))
            _call("syscall", _MOUNT_SETATTR, tree, b"", _AT_EMPTY_PATH | _AT_RECURSIVE, mapping, len(mapping))
        _call("syscall", _MOVE_MOUNT, tree, b"", _AT_FDCWD, bytes(place), _MOVE_MOUNT_F_EMPTY_PATH)
    return mount._replace(source=place)


@cache
def _is_mapped() -> bool:
    ranges = (map(int, line.split()) for line in Path("/proc/self/uid_map").read_text().splitlines())
    return any(first <= ID < first + count for first, _, count in ranges)


@cache
def _mapping(user: int, group: int) -> int:
    """A user namespace that maps these two to `nobody`."""
    holder = ["unshare", "--user", "sh", "-c", "echo; read _"]
    with subprocess.Popen(holder, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout  # noqa: S101
        process.stdout.readline()
        Path(f"/proc/{process.pid}/uid_map").write_text(f"{user} {ID} 1")
        Path(f"/proc/{process.pid}/gid_map").write_text(f"{group} {ID} 1")
        return os.open(f"/proc/{process.pid}/ns/user", os.O_RDONLY)


def _call(function: str, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
