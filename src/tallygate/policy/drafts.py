"""A policy's text and its tests, before they are in force."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from tallygate.config import ConfigError, Problem
from tallygate.core.errors import Refusal
from tallygate.policy import cases
from tallygate.policy.engine import Policy

#: Of the policy, and again of its tests.
MAX_BYTES = 2**20
#: Any tenant's change empties every worker's cache, and the other tenants' policies are then found here.
MAX_COMPILED = 256
#: So that a draft can be proven before the transaction that activates it, and hold no lock meanwhile.
MAX_PROVEN = 16

compiled = lru_cache(MAX_COMPILED)(Policy)


def tests_beside(path: Path) -> Path:
    return path.parent / f"{path.stem}.tests.yaml"


class Draft(NamedTuple):
    text: str = ""
    tests: str = ""
    #: What messages call it.
    file: str = "policy.cedar"

    @classmethod
    def read(cls, path: Path) -> Self:
        tests = tests_beside(path)
        return cls(_read(path), _read(tests) if tests.exists() else "", str(path))


@lru_cache(MAX_PROVEN)
def prove(draft: Draft) -> tuple[Policy, int]:
    """The policy and its number of tests. Raises ConfigError for a mistake, or a test that fails."""
    tests_file = str(tests_beside(Path(draft.file)))
    for file, text in ((draft.file, draft.text), (tests_file, draft.tests)):
        _check_size(file, len(text.encode()))
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ConfigError([Problem(file, line, "", "this has a NUL character")])
    policy = compiled(draft.text, draft.file)
    return policy, cases.run(policy, draft.tests, tests_file)


def _check_size(file: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ConfigError([Problem(file, 1, "", f"this is over {MAX_BYTES >> 20} MiB")])


def _read(path: Path) -> str:
    try:
        _check_size(str(path), path.stat().st_size)
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}", code="invalid_config") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem(str(path), line, "", "this is not readable text", "save the file as UTF-8")
        raise ConfigError([problem]) from None
