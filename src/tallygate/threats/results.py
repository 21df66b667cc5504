"""Which tests passed, by the ids that a requirement names them with."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from tallygate.core.errors import Refusal

Outcome = Literal["failed", "passed", "skipped", "not_run"]

MAX_FILE_BYTES = 256 * 2**20
REDTEAM = "redteam:"

_WEIGHTIEST_FIRST: tuple[Outcome, ...] = ("failed", "passed", "skipped")
#: A test's name, its parameters, and the group that pytest-xdist appends.
_PARTS = re.compile(r"([^\[@]*)(\[.*\](?=@|$))?", re.DOTALL)


class Results:
    def __init__(self) -> None:
        self._outcomes: dict[str, dict[str, set[Outcome]]] = defaultdict(lambda: defaultdict(set))

    def read(self, path: Path, *, rerun: bool = False) -> None:
        """In a `rerun`, a pass takes the place of what earlier files said of that test."""
        found = list(_cases(path))
        for test, outcome in found if rerun else ():
            if outcome == "passed":
                name, parameters = _split(test)
                self._outcomes[name][parameters].clear()
        for test, outcome in found:
            self.add(test, outcome)

    def add(self, test: str, outcome: Outcome) -> None:
        name, parameters = _split(test)
        self._outcomes[name][parameters].add(outcome)

    def outcome(self, test: str) -> Outcome:
        """Named without parameters, a test has passed if it did with some, and failed with none."""
        name, wanted = _split(test)
        variants = self._outcomes.get(name, {})
        seen = {one for parameters, ones in variants.items() if wanted in ("", parameters) for one in ones}
        return next((outcome for outcome in _WEIGHTIEST_FIRST if outcome in seen), "not_run")


def _split(test: str) -> tuple[str, str]:
    """JUnit has a pytest id's path as a dotted name."""
    name, parameters = _PARTS.findall(test)[0]
    return re.sub(r"(\.py)?::|/", ".", name), parameters


def _cases(path: Path) -> Iterator[tuple[str, Outcome]]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Refusal(f"{path} is over {MAX_FILE_BYTES >> 20} MiB")
    try:
        # Expat fetches no external entity, and bounds the expansion of others.
        root = ElementTree.parse(path).getroot()  # noqa: S314
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Refusal(f"{path} is not JUnit XML: {error}") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise Refusal(f"{path} is not JUnit XML", hint="pytest writes it with --junitxml FILE")
    for case in root.iter("testcase"):
        group, name, inside = case.get("classname", ""), case.get("name", ""), {child.tag for child in case}
        test = REDTEAM + name if group.startswith("redteam.") else "::".join(filter(None, (group, name)))
        if inside & {"failure", "error"}:
            yield test, "failed"
        else:
            yield test, "skipped" if "skipped" in inside else "passed"
