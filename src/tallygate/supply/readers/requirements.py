"""Python requirements, alone and in pip's files."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from packaging.requirements import Requirement

from tallygate.core.errors import TooLarge, quoted
from tallygate.supply.components import MAX_COMPONENTS, Component, Ecosystem, Reading, without_credentials

EXTRA_INDEX = "with an extra index, pip takes the highest version on any index, so a public package can win"

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_URL = re.compile(r"[\w+]+://")
_LOCAL = re.compile(r"[./~]|file:|[A-Za-z]:\\|[^\s@]*(/|\.(whl|zip|tar\.gz)$)")


def parse(text: str) -> Component | None:
    """None for a local path. Raises a ValueError."""
    if _URL.match(text) and not text.startswith("file:"):
        egg = re.search(r"[#&]egg=([\w.-]+)", text)
        return Component.at_url(Ecosystem.PYPI, egg and egg[1], text.split()[0])
    if _LOCAL.match(text):
        return None
    requirement = Requirement(text)
    if url := requirement.url:
        return (
            None
            if url.startswith((".", "/", "file:"))
            else Component.at_url(Ecosystem.PYPI, requirement.name, url)
        )
    exact = (s.version for s in requirement.specifier if s.operator in ("==", "===") and "*" not in s.version)
    return Component(Ecosystem.PYPI, requirement.name, min(exact, default=None))


def read_file(files: Mapping[str, bytes], included: list[str], text: str, reading: Reading) -> None:
    """Adds the files that it includes to `included`."""
    found: list[tuple[Reading, Component]] = []
    index, extra_index = None, None
    for number, line in _lines(text):
        if len(found) + len(reading.inventory.findings) > MAX_COMPONENTS:
            raise TooLarge(f"the artifact has over {MAX_COMPONENTS:,} requirements")
        here = replace(reading, line=number)
        option, value = match.groups() if (match := _OPTION.fullmatch(line)) else ("", line)
        if option in ("-i", "--index-url"):
            index = value
        elif option == "--extra-index-url":
            extra_index = here
        elif option in ("-r", "--requirement", "-c", "--constraint"):
            _include(value, files, included, here)
        elif option in ("", "-e", "--editable") and (component := _requirement(value, here)):
            found.append((here, component))
    # A hash admits one file, whichever index serves it.
    if extra_index and not all(component.hashes for _, component in found):
        extra_index.flag("shadowable_name", EXTRA_INDEX)
    for here, component in found:
        here.add(replace(component, index=None if extra_index else index))


def _requirement(line: str, reading: Reading) -> Component | None:
    try:
        component = parse(re.split(r"\s--", line, maxsplit=1)[0].strip())
    except ValueError as error:
        reading.unreadable(error)
        return None
    return component and replace(component, hashes=tuple(re.findall(r"--hash[= ](\S+)", line)))


def _include(name: str, files: Mapping[str, bytes], included: list[str], reading: Reading) -> None:
    path = posixpath.normpath(posixpath.join(posixpath.dirname(reading.place), name.strip("'\"")))
    if path not in files:
        reading.unreadable(f"it includes {quoted(without_credentials(name))}, which is not in the artifact")
    elif path not in included:
        included.append(path)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Joins continued lines and drops comments, as pip does."""
    parts: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\") or line.lstrip().startswith("#"):
            if joined := re.split(r"(?:^|\s)#", "".join(parts), maxsplit=1)[0].strip():
                yield number - len(parts) + 1, joined
            parts = []
