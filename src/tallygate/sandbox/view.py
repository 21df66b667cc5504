"""Which of the host's files a sandbox sees, each under its own path."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, make_url

from tallygate.core.errors import Forbidden, NotFound, quoted
from tallygate.sandbox.job import WORKSPACE
from tallygate.store import Home, settings

#: Programs and libraries, which every sandbox on bubblewrap sees.
SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")))

_NEVER = (Path("/proc"), Path("/sys"), Path("/dev"), Path(WORKSPACE).parent)
_CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.config/gcloud", "~/.kube", "~/.docker", "~/.oci"),
    *("~/.aliyun", "~/.config/gh", "~/.netrc", "~/.git-credentials", "~/.npmrc", "~/.pypirc", "~/.pgpass"),
    *("~/.vault-token", "~/.claude/.credentials.json", "~/.codex/auth.json", "~/.local/share/keyrings"),
    *("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private"),
    *("/run/secrets", "/run/user", "/run/docker.sock", "/run/podman", "/run/containerd"),
)


class Mount(NamedTuple):
    source: Path
    target: Path
    writable: bool = False


class View(NamedTuple):
    #: A folder comes before what is in it.
    mounts: list[Mount]
    #: Paths that were granted by way of a symbolic link, and where they lead.
    links: dict[Path, Path]
    #: What is covered up inside the mounts.
    masks: list[Path]


def of(read: Iterable[str | Path], write: Iterable[str | Path], hidden: Sequence[Path]) -> View:
    secret = _secret_paths(hidden)
    writable: dict[Path, bool] = {}
    links: dict[Path, Path] = {}
    for paths, may_write in ((read, False), (write, True)):
        for path in paths:
            given = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 - links are kept
            links[given] = _checked(given, secret)
            writable[links[given]] = may_write
    _refuse_planted(links, [path for path, may_write in writable.items() if may_write])
    shown = [*SYSTEM, *writable]
    masks = [path for path in secret if inside(path, shown) and not inside(path.parent, secret)]
    masks = sorted(filter(os.path.exists, masks))
    # A mount point cannot be renamed, so nothing can be moved out from under a mask for the next time.
    for folder in sorted({folder for mask in masks for folder in mask.parents}):
        if writable.get(max((p for p in writable if folder.is_relative_to(p)), default=folder)):
            writable[folder] = True
    return View(
        [Mount(path, path, writable[path]) for path in sorted(writable)],
        {
            given: real
            for given, real in links.items()
            if not inside(given, shown) and not inside(given.parent, links)
        },
        masks,
    )


def inside(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)


def _checked(given: Path, secret: set[Path]) -> Path:
    real = Path(os.path.realpath(given))
    if real == real.parent or inside(real, [*_NEVER, *secret]):
        raise Forbidden(
            f"{quoted(given, 200)} cannot be shown to a sandbox",
            code="path_not_allowed",
            hint="it holds credentials, the gateway's own files or the whole system",
        )
    if not os.path.exists(real):  # noqa: PTH110 - this one does not raise
        raise NotFound(f"{quoted(given, 200)} is permitted to the sandbox, but does not exist")
    return real


def _refuse_planted(links: dict[Path, Path], writable: list[Path]) -> None:
    """An earlier sandbox may have made a link in a folder that it could write."""
    for given, real in links.items():
        if (
            given != real
            and not inside(real, writable)
            and any(inside(p.resolve(), writable) for p in given.parents)
        ):
            raise Forbidden(
                f"{quoted(given, 200)} leads out of a writable folder by a link",
                code="path_not_allowed",
                hint="if you made the link, permit the place that it leads to instead",
            )


def _secret_paths(hidden: Sequence[Path]) -> set[Path]:
    paths: list[str | Path] = [Home.find().path, *database_files(), *hidden]
    paths += map(os.path.expanduser, _CREDENTIALS)
    paths += filter(None, map(os.environ.get, ("TALLYGATE_CONFIG", "SSH_AUTH_SOCK")))
    return {Path(os.path.realpath(path)) for path in paths}


def config_file(connection: Connection) -> list[Path]:
    """The one last served, for a job's `hidden`."""
    path = settings.get(connection, "config_file")
    return [Path(path)] if path else []


def database_files() -> list[Path]:
    """A SQLite database may have been put outside the home."""
    url = os.environ.get("TALLYGATE_DATABASE_URL", "")
    if not url.startswith("sqlite"):
        return []
    files = (Path(f"{make_url(url).database}{suffix}") for suffix in ("", "-wal", "-shm"))
    return [file.resolve() for file in files if file.exists()]
