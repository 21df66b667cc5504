"""What a Python project or a single script declares."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any

from msgspec import Struct, field

from tallygate.supply.components import Component, Ecosystem, Reading
from tallygate.supply.readers import requirements, toml


class _Source(Struct):
    """Where uv or Poetry is told to get one dependency."""

    version: str = ""
    index: str | None = None
    source: str | None = None
    git: str | None = None
    rev: str = ""
    url: str | None = None
    path: str | None = None
    workspace: bool = False


class _Index(Struct):
    name: str = ""
    url: str | None = None


_Sources = dict[str, str | _Source | list[_Source]]


class _Uv(Struct, rename="kebab"):
    sources: _Sources = field(default_factory=dict)
    index: list[_Index] = field(default_factory=list)
    dev_dependencies: list[str] = field(default_factory=list)


class _Group(Struct):
    dependencies: _Sources = field(default_factory=dict)


class _Poetry(_Group):
    group: dict[str, _Group] = field(default_factory=dict)
    source: list[_Index] = field(default_factory=list)


class _Tools(Struct):
    uv: _Uv = field(default_factory=_Uv)
    poetry: _Poetry = field(default_factory=_Poetry)


class _Project(Struct, rename="kebab"):
    dependencies: list[str] = field(default_factory=list)
    optional_dependencies: dict[str, list[str]] = field(default_factory=dict)
    license: str | dict[str, str] | None = None


class _Build(Struct, rename="kebab"):
    backend_path: list[str] = field(default_factory=list)


class _Pyproject(Struct, rename="kebab"):
    project: _Project = field(default_factory=_Project)
    dependency_groups: dict[str, list[str | dict[str, Any]]] = field(default_factory=dict)
    build_system: _Build = field(default_factory=_Build)
    tool: _Tools = field(default_factory=_Tools)


class _Script(Struct):
    dependencies: list[str] = field(default_factory=list)
    tool: _Tools = field(default_factory=_Tools)


def read_pyproject(text: str, reading: Reading) -> None:
    file = toml.load(text, _Pyproject)
    project, poetry = file.project, file.tool.poetry
    if stated := project.license.get("text") if isinstance(project.license, dict) else project.license:
        reading.inventory.licenses[reading.place] = stated
    if file.build_system.backend_path:
        reading.flag("install_script", "its own build backend runs when the package is installed")
    groups = chain(*project.optional_dependencies.values(), *file.dependency_groups.values())
    named = [entry for entry in groups if isinstance(entry, str)]
    _declare([*project.dependencies, *named, *file.tool.uv.dev_dependencies], file.tool.uv, reading)
    for group in (poetry, *poetry.group.values()):
        for name in sorted(group.dependencies.keys() - {"python"}):
            for source in _each(group.dependencies[name]):
                exact = re.fullmatch(r"(?:==)? ?(\d[\w.!+-]*)", source.version)
                _add(Component(Ecosystem.PYPI, name, exact and exact[1]), source, poetry.source, reading)


def read_script(text: str, reading: Reading) -> None:
    """The header of PEP 723."""
    lines = text.splitlines()
    if "# /// script" not in lines:
        return
    start = lines.index("# /// script") + 1
    comments = [line[2:] for line in takewhile(lambda line: line.startswith("#"), lines[start:])]
    ends = [number for number, line in enumerate(comments) if line.rstrip() == "///"]
    if not ends:
        raise ValueError("the script header has no closing '# ///'")
    script = toml.load("\n" * start + "\n".join(comments[: ends[-1]]), _Script)
    _declare(script.dependencies, script.tool.uv, replace(reading, line=start))


def _declare(declared: Iterable[str], uv: _Uv, reading: Reading) -> None:
    sources = {Ecosystem.PYPI.spelling(name): source for name, source in uv.sources.items()}
    for component in filter(None, map(requirements.parse, declared)):
        for source in _each(sources.get(Ecosystem.PYPI.spelling(component.name), "")):
            _add(component, source, uv.index, reading)


def _each(entry: str | _Source | list[_Source]) -> list[_Source]:
    if isinstance(entry, list):
        return entry or [_Source()]
    return [_Source(entry) if isinstance(entry, str) else entry]


def _add(component: Component, source: _Source, indexes: list[_Index], reading: Reading) -> None:
    if url := source.git or source.url:
        reading.add(Component.at_url(Ecosystem.PYPI, component.name, f"{url}#{source.rev}"))
    elif not (source.path or source.workspace):
        urls = (index.url for index in indexes if index.name == (source.index or source.source))
        reading.add(replace(component, index=next(urls, None)))
