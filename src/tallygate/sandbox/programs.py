"""Finds the files that a program outside the system's folders needs: a venv, pyenv's Python, nvm's Node."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.core.errors import NotFound, quoted
from tallygate.sandbox.view import SYSTEM, inside

ASK_SECONDS = 10

#: Of the folder above a `bin`, only these are shown: it may be a project, or a home.
_INSTALLED = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_VERSION_MANAGERS = ("pyenv", "rbenv", "nodenv", "asdf", "mise")
_INTERPRETER = re.compile(rb"#! *(?:/usr/bin/env +(?:-S +)?)?([^\s\0]+)")


@dataclass
class Program:
    path: Path
    files: set[Path] = field(default_factory=set)
    #: Folders to put first on its PATH.
    search: list[Path] = field(default_factory=list)


def find(name: str) -> Program:
    path = _which(name)
    if path is None:
        raise NotFound(f"there is no program {quoted(name)} to run")
    program = Program(path)
    _add(program, path)
    with path.open("rb") as file:
        script = _INTERPRETER.match(file.read(256))
    if script and (interpreter := _which(os.fsdecode(script[1]))):
        _add(program, interpreter)
    return program


def _which(name: str) -> Path | None:
    found = shutil.which(name)
    if found is None:
        return None
    path = Path(os.path.abspath(found))  # noqa: PTH100 - a venv's Python must be started by its link
    manager = path.parent.parent.name.lstrip(".")
    if path.parent.name != "shims" or manager not in _VERSION_MANAGERS:
        return path
    # A shim picks the real program by settings in the home, which the sandbox cannot see.
    asked = [shutil.which(manager) or path.parent.parent / "bin" / manager, "which", path.name]
    answer = subprocess.run(
        asked, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=ASK_SECONDS, check=False
    )
    return None if answer.returncode else Path(answer.stdout.strip())


def _add(program: Program, path: Path) -> None:
    if not inside(path, SYSTEM):
        program.files.update(_installation(path))
        program.search.append(path.parent)
    if path.is_symlink():
        _add(program, Path(os.path.normpath(path.parent.resolve() / path.readlink())))


def _installation(path: Path) -> list[Path]:
    if packages := [folder for folder in path.parents if folder.name == "node_modules"]:
        return packages[-1:]
    if path.parent.name != "bin":
        return [path]
    return [part for name in _INSTALLED if (part := path.parent.parent / name).exists()]
