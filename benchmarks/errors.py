"""The one fault that the harness reports without a traceback."""

import sys
from collections.abc import Callable


class BenchmarkError(Exception):
    """A program could not be installed or started, or gave a wrong reply."""


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise BenchmarkError(f"{what}: wanted {wanted!r:.200}, got {actual!r:.200}")


def exit_on_error(main: Callable[[], None]) -> None:
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
