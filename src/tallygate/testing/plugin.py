"""Makes a marked test into one test for coverage and one for each case. It leaves all others alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pytest

from tallygate.testing.cases import Case
from tallygate.testing.checks import Breach, check
from tallygate.testing.coverage import gaps
from tallygate.testing.targets import Target

#: Of the marker, and of the argument that each test gets its check in.
_NAME = "isolation_gate"

Check = Callable[[Target], None]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{_NAME}(cases, exempt={{route: reason}}): run Tallygate's isolation gate on these cases"
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker(_NAME):
        names, checks = zip(*_checks(*marker.args, **marker.kwargs), strict=True)
        metafunc.parametrize(_NAME, checks, ids=names)


def _checks(cases: Sequence[Case], exempt: Mapping[str, str] | None = None) -> list[tuple[str, Check]]:
    def covered(target: Target) -> None:
        if found := gaps(target.routes(), cases, exempt or {}, target.paging):
            raise Breach("\n".join(found))

    return [("coverage", covered), *((case.route, partial(check, case=case)) for case in cases)]
