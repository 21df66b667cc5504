"""What a check is given, and what it answers. One that raises a `Refusal` has failed."""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tallygate.app import apply
from tallygate.app.installation import Installation
from tallygate.cli.store import is_installed
from tallygate.core.errors import Refusal
from tallygate.store import Home


class Status(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"
    SKIP = "skip"


class Report(NamedTuple):
    status: Status
    message: str
    hint: str | None = None


class Site:
    def __init__(self, config_file: Path | None) -> None:
        self.home = Home.find()
        self._given = config_file

    @cached_property
    def installation(self) -> Installation | None:
        """Looking must not make one."""
        return Installation(self.home, claim=False) if is_installed(self.home) else None

    @cached_property
    def config_file(self) -> Path | None:
        # A store that does not open is another check's to report.
        with suppress(Refusal, OSError):
            if self._given is None and self.installation:
                return apply.file_in_use(self.installation)
        return apply.named_file(self._given)


Check = Callable[[Site], Report]

NOT_INSTALLED = Report(Status.SKIP, "nothing is installed yet", "`tallygate serve` sets it up")
