"""Keeps the programs under test away from the network and from the caller's credentials."""

import fcntl
import os
import shutil
import socket
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from benchmarks.errors import BenchmarkError
from benchmarks.install import CACHE, ROOT

_OUTER_NAMESPACE = "TALLYGATE_BENCHMARKS_OUTER_NAMESPACE"
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


def is_isolated() -> bool:
    return _OUTER_NAMESPACE in os.environ and os.environ[_OUTER_NAMESPACE] != _namespace()


def enter(module: str, *, install: Callable[[], None] = lambda: None, mounts: bool = False) -> None:
    """Returns only in a new network (and mount) namespace, where `module` is run again from its start.

    `install` is called before that, while there is still a network.
    """
    if not is_isolated():
        install()
        _restart_isolated(module, mounts=mounts)
    raise_loopback()


def _restart_isolated(module: str, *, mounts: bool) -> NoReturn:
    unshare = shutil.which("unshare")
    if unshare is None:
        raise BenchmarkError("'unshare' is not on PATH; the benchmarks need Linux and util-linux")
    environment = clean_environment(Path.home())
    environment |= {
        _OUTER_NAMESPACE: _namespace(),
        "PYTHONPATH": str(ROOT),
        "XDG_CACHE_HOME": str(CACHE.parent),
    }
    # PostgreSQL, which the fault and capacity runs start, refuses to run as root, even a mapped one.
    mapping = ["--map-current-user", "--keep-caps"] if mounts else ["--map-root-user"]
    spaces = ["--net", "--mount"] if mounts else ["--net"]
    user = [] if os.geteuid() == 0 else mapping
    command = [unshare, *user, *spaces, sys.executable, "-P", "-m", module, *sys.argv[1:]]
    os.execve(unshare, command, environment)


def raise_loopback() -> None:
    """A new namespace starts with its loopback interface down."""
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def clean_environment(home: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}


def _namespace() -> str:
    return str(Path("/proc/self/ns/net").readlink())
