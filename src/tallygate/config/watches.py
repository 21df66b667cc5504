"""Settings for a tenant's alerts, and for the switches that they trip."""

from typing import Self

from pydantic import Field, model_validator

from tallygate.config.fields import Amount, Section, mistake
from tallygate.config.switches import Kind

MAX_COUNT = 10_000
#: What an alert can be about, so that a trip on one of these needs no target of its own.
SUBJECTS = (Kind.KEY, Kind.RUN, Kind.AGENT, Kind.TOOL, Kind.SERVER, Kind.SKILL, Kind.REMOTE)


class Threshold(Section):
    """So many in so long raise an alert."""

    count: int = Field(gt=0, le=MAX_COUNT)
    """How many."""
    minutes: int = Field(default=10, gt=0, le=1440)
    """In how long. The same alert comes at most once in each such period."""


class Effects(Section):
    """So many calls of an irreversible tool, or so much money, raise an alert."""

    count: int | None = Field(default=100, gt=0, le=10**9)
    """How many calls."""
    amount: Amount | None = None
    """The sum of the amounts that its contract declares, in each currency."""
    minutes: int = Field(default=60, gt=0, le=1440)
    """In how long."""


class Trip(Section):
    """A switch that an alert sets. It stays until a person lifts it."""

    alert: str = Field(min_length=1, max_length=100)
    """The alert's kind, with `*` as a wildcard."""
    stop: Kind
    """The kind of switch."""
    target: str = Field(default="", max_length=500)
    """What to stop. Default: the key, run, agent, tool, server, skill or remote that the alert is about."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.target and not self.stop.has_target:
            raise mistake(f"a switch on {self.stop} takes no target", "target")
        if not self.target and self.stop.has_target and self.stop not in SUBJECTS:
            raise mistake(f"a switch on {self.stop} needs a target", "target")
        return self


class Watches(Section):
    """What is watched for in a team's audit record. `null` turns a signal off."""

    denials: Threshold | None = Threshold(count=50)
    """Refused requests of one credential, leaving out those over a cap or stopped by a switch."""
    new_tools: Threshold | None = Threshold(count=4)
    """Different tools that a credential has never called before."""
    learning_calls: int = Field(default=1000, ge=0, le=10**9)
    """A credential's first so many tool calls only teach what is usual for it."""
    objects: Threshold | None = Threshold(count=200)
    """Different objects, such as orders, that one user's calls were about."""
    foreign_objects: Threshold | None = Threshold(count=5)
    """One user's calls about objects that are someone else's or do not exist."""
    exfiltration: Threshold | None = Threshold(count=1)
    """One run's attempts to send data where it may not go."""
    reports: Threshold | None = Threshold(count=1)
    """Different runs of one agent that were reported."""
    irreversible: dict[str, Effects] = Field(default_factory=lambda: {"*": Effects()})
    """By `SERVER/TOOL`, with `*` as a wildcard. Each tool is counted by itself."""
    trips: list[Trip] = Field(default_factory=list, max_length=100)
    """The switches that alerts set."""
