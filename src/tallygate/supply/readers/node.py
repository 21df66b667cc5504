"""npm's package specs, project files and lock files."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Struct, field
from semver import Version

from tallygate.core import jsonio
from tallygate.core.errors import quoted
from tallygate.supply.components import Component, Ecosystem, Reading

_HOOKS = ("preinstall", "install", "postinstall", "preprepare", "prepare", "postprepare", "prepublish")
_LOCAL = (".", "/", "~/", "file:", "link:", "workspace:")
_NAMED = re.compile(r"(@[^@/:]+/[^@/:]+|[^@/:]+)(?:@(.*))?", re.DOTALL)


class _Package(Struct, rename="camel"):
    name: str | None = None
    version: str = ""
    license: Any = None
    scripts: dict[str, Any] = field(default_factory=dict)
    dependencies: dict[str, str] = field(default_factory=dict)
    dev_dependencies: dict[str, str] = field(default_factory=dict)
    optional_dependencies: dict[str, str] = field(default_factory=dict)
    peer_dependencies: dict[str, str] = field(default_factory=dict)


class _Locked(Struct, rename="camel"):
    name: str | None = None
    version: str = ""
    resolved: str | bool = ""
    integrity: str = ""
    license: Any = None
    link: bool = False
    has_install_script: bool = False


class _Nested(_Locked):
    dependencies: dict[str, "_Nested"] = field(default_factory=dict)


class _Lock(Struct, rename="camel"):
    lockfile_version: int
    packages: dict[str, _Locked] | None = None
    #: Before version 2.
    dependencies: dict[str, _Nested] = field(default_factory=dict)


def parse(text: str) -> Component | None:
    """A spec as it stands on a command line. None for a local path."""
    if text.startswith(_LOCAL):
        return None
    if (named := _NAMED.fullmatch(text)) and not text.startswith("git@"):
        return _dependency(named[1], named[2] or "")
    return Component.at_url(Ecosystem.NPM, None, text)


def read_package(text: str, reading: Reading) -> None:
    package = msgspec.convert(jsonio.parse(text.encode(), "the file"), _Package)
    for hook in _HOOKS:
        if package.scripts.get(hook):
            reading.flag("install_script", f"its {quoted(hook)} script runs when the package is installed")
    stated = _license(package.license)
    if "node_modules" in reading.place.split("/"):
        if package.name and package.version:
            reading.add(Component(Ecosystem.NPM, package.name, package.version, license=stated))
        return
    if stated:
        reading.inventory.licenses[reading.place] = stated
    declared = package.peer_dependencies | package.dev_dependencies
    for name, spec in (declared | package.dependencies | package.optional_dependencies).items():
        if component := _dependency(name, spec):
            reading.add(component)


def read_lock(text: str, reading: Reading) -> None:
    lock = msgspec.convert(jsonio.parse(text.encode(), "the file"), _Lock)
    for path, entry in _flattened(lock.dependencies) if lock.packages is None else lock.packages.items():
        _, installed, folder = path.rpartition("node_modules/")
        if not installed or entry.link:
            continue
        resolved = entry.resolved if isinstance(entry.resolved, str) else ""
        # Every index keeps its archives under `/-/`.
        from_index = not resolved or (resolved.startswith("http") and "/-/" in resolved)
        if component := _dependency(entry.name or folder, entry.version if from_index else resolved):
            index = resolved if resolved and from_index else None
            hashes = tuple(_hashes(entry.integrity))
            reading.add(replace(component, index=index, license=_license(entry.license), hashes=hashes))
            if entry.has_install_script:
                reading.flag("install_script", f"{component.label} runs a script when it is installed")


def _dependency(name: str, spec: str) -> Component | None:
    if spec.startswith("npm:"):
        return parse(spec.removeprefix("npm:"))
    if spec.startswith(_LOCAL):
        return None
    if "/" in spec:
        return Component.at_url(Ecosystem.NPM, name, spec)
    version = spec.strip().lstrip("=v")
    return Component(Ecosystem.NPM, name, version if Version.is_valid(version) else None)


def _flattened(dependencies: dict[str, _Nested]) -> Iterator[tuple[str, _Locked]]:
    for name, entry in dependencies.items():
        yield f"node_modules/{name}", entry
        yield from _flattened(entry.dependencies)


def _hashes(integrity: str) -> Iterator[str]:
    for entry in integrity.split():
        algorithm, _, encoded = entry.partition("-")
        yield f"{algorithm}:{base64.b64decode(encoded + '==').hex()}"


def _license(stated: Any) -> str | None:
    """Old packages give an object, or a list to choose from."""
    entries = stated if isinstance(stated, list) else [stated]
    names = (entry.get("type") if isinstance(entry, dict) else entry for entry in entries)
    return " OR ".join(name for name in names if isinstance(name, str)) or None
