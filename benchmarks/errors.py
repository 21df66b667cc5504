"""The one fault that the harness reports without a traceback."""


class BenchmarkError(Exception):
    """A program could not be installed or started, or gave a wrong reply."""


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise BenchmarkError(f"{what}: wanted {wanted!r:.200}, got {actual!r:.200}")
