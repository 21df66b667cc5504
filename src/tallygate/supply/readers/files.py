"""Which reader each file gets."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath

import msgspec

from tallygate.core.errors import Refusal, TooLarge
from tallygate.core.findings import Finding, Severity
from tallygate.supply.components import Component, Inventory, Reading
from tallygate.supply.readers import node, projects, python_locks, requirements

MAX_FILE_BYTES = 32 * 2**20

Reader = Callable[[str, Reading], None]

_LOCKS: dict[str, Reader] = {
    "uv.lock": python_locks.read_uv,
    "poetry.lock": python_locks.read_poetry,
    "package-lock.json": node.read_lock,
    "npm-shrinkwrap.json": node.read_lock,
}
#: A lock file beside one of these settles its versions.
_PROJECTS: dict[str, Reader] = {"pyproject.toml": projects.read_pyproject, "package.json": node.read_package}
_OTHER_LOCKS = {
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "bun.lockb",
    "Pipfile.lock",
    "pdm.lock",
    "pylock.toml",
}
_BUILD_SCRIPTS = {"setup.py", "binding.gyp"}
_REQUIREMENTS = re.compile(r"(?i)(^|/)([\w.-]{0,64}requirements[\w.-]{0,64}|requirements/[\w.-]+)\.(txt|in)$")


def is_read(path: str) -> bool:
    name = PurePosixPath(path).name
    known = name in {*_LOCKS, *_PROJECTS, *_OTHER_LOCKS, *_BUILD_SCRIPTS}
    return known or name.endswith(".py") or _REQUIREMENTS.search(path) is not None


def read_files(files: Mapping[str, bytes], inventory: Inventory) -> None:
    included: list[str] = []
    for path in sorted(files):
        name, reading = PurePosixPath(path).name, Reading(inventory, path)
        if name in _BUILD_SCRIPTS:
            reading.flag("install_script", "this runs when the package is installed")
        if name in _OTHER_LOCKS:
            inventory.findings.append(
                Finding("unread_lock_file", Severity.NOTE, path, "this format is not read")
            )
        elif reader := _LOCKS.get(name) or _PROJECTS.get(name):
            _read(reader, files[path], reading)
        elif name.endswith(".py"):
            _read(projects.read_script, files[path], reading)
        elif _REQUIREMENTS.search(path):
            included.append(path)
    # The list grows as files include others, each of which joins it once.
    for path in included:
        _read(partial(requirements.read_file, files, included), files[path], Reading(inventory, path))
    inventory.components = _settled(inventory.components)
    for place, count in Counter(c.place for c in inventory.components if not c.version).items():
        message = f"{count} of its dependencies are not pinned, so what is installed can change after review"
        inventory.findings.append(Finding("unpinned_dependency", Severity.NOTE, place, message))


def _read(reader: Reader, data: bytes, reading: Reading) -> None:
    try:
        if len(data) > MAX_FILE_BYTES:
            raise TooLarge(f"the file is over {MAX_FILE_BYTES >> 20} MiB")
        reader(data.decode(json.detect_encoding(data), "replace"), reading)
    except (Refusal, ValueError, msgspec.ValidationError) as error:
        reading.unreadable(error)
    except RecursionError:
        reading.unreadable("it is nested too deeply")


def _settled(components: list[Component]) -> list[Component]:
    """Drops each range that a lock file in its folder, or in one above as in a workspace, resolves."""
    locked = {
        (path.parent, c.ecosystem, c.name)
        for c in components
        if (path := PurePosixPath(c.place)).name in _LOCKS
    }

    def is_locked(component: Component) -> bool:
        path = PurePosixPath(component.place)
        return path.name in _PROJECTS and any(
            (folder, component.ecosystem, component.name) in locked for folder in path.parents
        )

    return [component for component in components if component.version or not is_locked(component)]
