"""The lock files of uv and Poetry."""

from msgspec import Struct, field

from tallygate.supply.components import Component, Ecosystem, Reading
from tallygate.supply.readers import toml


class _File(Struct):
    file: str = ""
    hash: str | None = None


class _UvSource(Struct):
    registry: str | None = None
    git: str | None = None
    url: str | None = None


class _UvPackage(Struct):
    name: str
    source: _UvSource
    version: str | None = None
    sdist: _File | None = None
    wheels: list[_File] = field(default_factory=list)


class _UvLock(Struct):
    version: int
    package: list[_UvPackage]


class _PoetrySource(Struct):
    type: str = "legacy"
    url: str | None = None
    resolved_reference: str = ""


class _PoetryPackage(Struct):
    name: str
    version: str
    source: _PoetrySource = field(default_factory=_PoetrySource)
    files: list[_File] = field(default_factory=list)


class _PoetryLock(Struct):
    package: list[_PoetryPackage]


def read_uv(text: str, reading: Reading) -> None:
    for package in toml.load(text, _UvLock).package:
        if url := package.source.git or package.source.url:
            reading.add(Component.at_url(Ecosystem.PYPI, package.name, url))
        elif index := package.source.registry:
            hashes = _hashes([package.sdist or _File(), *package.wheels])
            component = Component(Ecosystem.PYPI, package.name, package.version, index, hashes=hashes)
            _add(component, reading, is_built=bool(package.sdist and not package.wheels))


def read_poetry(text: str, reading: Reading) -> None:
    for package in toml.load(text, _PoetryLock).package:
        source, files = package.source, package.files
        if source.type in ("git", "url"):
            url = f"{source.url}#{source.resolved_reference}"
            reading.add(Component.at_url(Ecosystem.PYPI, package.name, url))
        elif source.type not in ("directory", "file"):
            component = Component(
                Ecosystem.PYPI, package.name, package.version, source.url, hashes=_hashes(files)
            )
            _add(component, reading, is_built=bool(files) and not any(f.file.endswith(".whl") for f in files))


def _hashes(files: list[_File]) -> tuple[str, ...]:
    return tuple(file.hash for file in files if file.hash)


def _add(component: Component, reading: Reading, *, is_built: bool) -> None:
    reading.add(component)
    if is_built:
        reading.flag(
            "install_script", f"{component.label} has no wheel, so installing it runs its build code"
        )
