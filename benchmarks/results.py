"""What a run found, and how that compares with the targets."""

import statistics
from dataclasses import dataclass, field

from benchmarks.gateways import Tallygate
from benchmarks.load import Round
from benchmarks.workloads import Workload


@dataclass(frozen=True)
class Speed:
    """Medians over the rounds."""

    cpu_us: float
    p50_ms: float
    p99_ms: float
    requests_per_second: float
    rounds: list[Round]


@dataclass(frozen=True)
class Footprint:
    start_seconds: float
    idle_mb: float
    install_mb: float


FOOTPRINT_TARGET = Footprint(start_seconds=1.5, idle_mb=130, install_mb=150)


@dataclass(frozen=True)
class Comparison:
    against: str
    """A peer, or the workload of a tenth the size."""
    ratio: float
    """Tallygate's CPU per request, over the other's."""
    target: float | None = None
    met: bool | None = None


@dataclass(frozen=True)
class Failure:
    workload: str
    gateway: str
    message: str


@dataclass
class Results:
    speeds: dict[str, dict[str, Speed]] = field(default_factory=dict)
    """By workload, then by gateway."""
    footprints: dict[str, Footprint] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def add_rounds(self, workload: str, gateway: str, rounds: list[Round]) -> None:
        self.speeds.setdefault(workload, {})[gateway] = Speed(
            cpu_us=statistics.median(each.cpu_us for each in rounds),
            p50_ms=statistics.median(each.p50_ms for each in rounds),
            p99_ms=statistics.median(each.p99_ms for each in rounds),
            requests_per_second=statistics.median(each.requests / each.seconds for each in rounds),
            rounds=rounds,
        )

    def add_failure(self, workload: str, gateway: str, error: Exception) -> None:
        self.failures.append(Failure(workload, gateway, str(error) or type(error).__name__))

    def comparison(self, workload: Workload) -> Comparison | None:
        """None unless both sides were measured in this run."""
        speeds = self.speeds.get(workload.name, {})
        if workload.peers:
            against = workload.peers[0].name
            other = speeds.get(against)
        else:
            against = workload.ten_times or ""
            other = self.speeds.get(against, {}).get(Tallygate.name)
        if other is None or Tallygate.name not in speeds:
            return None
        ratio = speeds[Tallygate.name].cpu_us / other.cpu_us
        if workload.divisor is None:
            return Comparison(against, ratio)
        return Comparison(against, ratio, 1 / workload.divisor, ratio <= 1 / workload.divisor)

    def footprint_met(self) -> dict[str, bool]:
        ours = self.footprints.get(Tallygate.name)
        if ours is None:
            return {}
        return {name: getattr(ours, name) <= limit for name, limit in vars(FOOTPRINT_TARGET).items()}
