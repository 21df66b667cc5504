"""bubblewrap's options for a plan."""

import resource
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from tallygate.sandbox import seccomp
from tallygate.sandbox.job import HOME, MB, WORKSPACE
from tallygate.sandbox.plan import Plan
from tallygate.sandbox.view import SYSTEM, Mount

USER = 1000
MAX_OPEN_FILES = 4096
TEMPORARY, _SHARED_MEMORY = "/tmp", "/dev/shm"  # noqa: S108 - the sandbox's own
THROW_AWAY = (WORKSPACE, HOME, TEMPORARY, _SHARED_MEMORY)

#: The rest of /etc may hold passwords, such as those of package indexes.
_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "mime.types", "protocols", "services"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates", "chromium.d"),
    *("python3*", "java-*", "terminfo", "fonts"),
)
_OWN_SETTINGS = {
    "/etc/passwd": f"sandbox:x:{USER}:{USER}::{HOME}:/bin/sh\n",
    "/etc/group": f"sandbox:x:{USER}:\n",
}
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--cap-drop", "ALL"),
    *("--uid", str(USER), "--gid", str(USER), "--hostname", "sandbox", "--clearenv"),
)


def options(plan: Plan, mounts: Sequence[Mount], hand_over: Callable[[bytes], str]) -> Iterator[str]:
    """`hand_over` gives the number of a descriptor from which bubblewrap can read those bytes."""
    yield from (*_ISOLATION, "--seccomp", hand_over(seccomp.program()), *_system())
    yield from ("--proc", "/proc", "--dev", "/dev")
    hosts = " ".join(("127.0.0.1", "localhost", "sandbox", *plan.names))
    for path, content in (_OWN_SETTINGS | {"/etc/hosts": f"{hosts}\n"}).items():
        yield from ("--file", hand_over(content.encode()), path)
    for path in THROW_AWAY:
        yield from ("--size", str(plan.profile.disk_mb * MB), "--tmpfs", path)
    if Path(plan.cwd).is_dir():
        yield from ("--dir", plan.cwd)
    for mount in mounts:
        yield from ("--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target))
    for link, target in plan.view.links.items():
        yield from ("--symlink", str(target), str(link))
    for mask in map(str, plan.view.masks):
        yield from (
            ("--tmpfs", mask, "--remount-ro", mask)
            if Path(mask).is_dir()
            else ("--ro-bind", "/dev/null", mask)
        )
    for name, value in plan.env.items():
        yield from ("--setenv", name, value)
    # These two are in memory too, and no quota covers them.
    yield from ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", plan.cwd)


def limits(plan: Plan) -> list[str]:
    """Set inside the sandbox, where the kernel counts only its processes, and not all of the user's."""
    profile = plan.profile
    wanted = {
        # Not the address space, of which Node and Chromium reserve far more than they use.
        "data": profile.memory_mb * MB,
        "nproc": profile.processes,
        "fsize": profile.disk_mb * MB,
        "nofile": MAX_OPEN_FILES,
        "core": 0,
    }
    if plan.seconds is not None:
        # A second late, so that the watch is usually first and can name the cause.
        wanted["cpu"] = profile.cpu_seconds + 1
    for name, value in wanted.items():
        _, ceiling = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))
        wanted[name] = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    return [f"--{name}={value}" for name, value in wanted.items()]


@cache
def _system() -> list[str]:
    found = []
    for path in SYSTEM:
        if path.is_symlink():
            found += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            found += ["--ro-bind", str(path), str(path)]
    for path in (path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)):
        found += ["--ro-bind-try", str(path), str(path)]
    return found
