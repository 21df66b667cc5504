"""Installs each program in an environment of its own, outside the checkout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.errors import BenchmarkError

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tallygate-benchmarks"
UV = ROOT / "scripts" / "uv"


def python_packages(name: str, packages: Sequence[str]) -> None:
    def install(folder: Path) -> None:
        _run(UV, "venv", "--quiet", "--python", sys.executable, folder)
        # Without bytecode, a peer's start-up time would include compiling it.
        _run(UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, *packages)

    _once(name, [*packages, sys.version], install)


def node_packages(name: str, packages: Sequence[str]) -> None:
    def install(folder: Path) -> None:
        quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
        _run("npm", "install", "--prefix", folder, "--ignore-scripts", *quiet, *packages)

    _once(name, packages, install)


def base_install(name: str) -> None:
    """Installs this checkout as a user gets it: no extras and no development tools."""
    folder = CACHE / name
    _run(UV, "venv", "--quiet", "--clear", "--python", sys.executable, folder)
    install = (UV, "pip", "install", "--quiet", "--python", folder)
    _run(*install, "--require-hashes", "-r", ROOT / "requirements" / "base.txt")
    _run(*install, "--no-deps", "--refresh-package", "tallygate", ROOT)


def installed_bytes(name: str) -> int:
    """Leaves out bytecode and the interpreter, which depend on the installer and not on the program."""
    files = (path for path in (CACHE / name).rglob("*") if path.suffix != ".pyc")
    return sum(path.stat().st_size for path in files if path.is_file() and not path.is_symlink())


def _once(name: str, wanted: Sequence[str], install: Callable[[Path], None]) -> None:
    folder = CACHE / name
    stamp = folder / ".installed"
    if stamp.exists() and stamp.read_text() == "\n".join(wanted):
        return
    print(f"installing {name} in {folder}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    install(folder)
    stamp.write_text("\n".join(wanted))


def _run(*command: str | Path) -> None:
    try:
        # Standard output is kept for the report.
        subprocess.run(command, stdout=sys.stderr, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchmarkError(f"cannot install: {error}") from error
