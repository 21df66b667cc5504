"""The command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from benchmarks.gateways import PEERS, Gateway, LiteLLM, Tallygate
from benchmarks.install import CACHE
from benchmarks.workloads import WORKLOADS, Workload

FOOTPRINT = "footprint"


@dataclass(frozen=True)
class Options:
    workloads: list[Workload]
    footprint: bool
    gateways: list[type[Gateway]]
    targets_only: bool
    seconds: float
    warm_up: float
    repeats: int
    json: bool
    profile: Path | None

    def gateways_for(self, workload: Workload) -> list[type[Gateway]]:
        peers = workload.peers[:1] if self.targets_only else workload.peers
        return [gateway for gateway in (Tallygate, *peers) if gateway in self.gateways]

    def repeats_for(self, gateway: str) -> int:
        # LiteLLM's rounds and starts take by far the longest.
        return 1 if gateway == LiteLLM.name else self.repeats

    def footprint_gateways(self) -> list[type[Gateway]]:
        # The other peers keep no keys and no budgets, so their size says little.
        wanted = (Tallygate,) if self.targets_only else (Tallygate, LiteLLM)
        return [gateway for gateway in wanted if self.footprint and gateway in self.gateways]


def parse() -> Options:
    names = [workload.name for workload in WORKLOADS] + [FOOTPRINT]
    parser = _parser(names)
    given = parser.parse_args()
    chosen = given.only or names
    workloads = [each for each in WORKLOADS if each.name in chosen and (each.divisor or not given.targets)]
    if given.profile and (len(workloads) != 1 or given.no_tallygate or given.json):
        parser.error("--profile needs one workload named with --only, and neither --json nor --no-tallygate")
    if given.repeats < 1 or (given.seconds is not None and given.seconds <= 0):
        parser.error("--repeats and --seconds must be above zero")
    peers = [] if given.profile else [peer for name, peer in PEERS.items() if name in given.peers]
    return Options(
        workloads=workloads,
        footprint=FOOTPRINT in chosen and not given.profile,
        gateways=peers if given.no_tallygate else [Tallygate, *peers],
        targets_only=given.targets,
        seconds=given.seconds or (15 if given.profile else 1),
        warm_up=given.warm_up,
        repeats=given.repeats,
        json=given.json,
        profile=given.profile,
    )


def _parser(names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description="Measures the CPU time per request of Tallygate and of other gateways.",
        epilog="Exits with 1 if a program failed or gave a wrong reply. A missed target is only reported.",
    )
    add = parser.add_argument
    add("--only", nargs="+", action="extend", choices=names, metavar="WORKLOAD", help=", ".join(names))
    add("--targets", action="store_true", help="only workloads with a target, and only the peer it names")
    add(
        "--peers",
        nargs="+",
        choices=[*PEERS, "none"],
        default=list(PEERS),
        metavar="PEER",
        help=f"{', '.join(PEERS)} or none (default: all)",
    )
    add("--no-tallygate", action="store_true", help="measure the peers alone")
    add("--seconds", type=float, help="length of a round (default: 1, or 15 with --profile)")
    add("--warm-up", type=float, default=1, metavar="SECONDS", help="load before the rounds (default: 1)")
    add("--repeats", type=int, default=3, help="rounds to take the median of (default: 3)")
    add("--json", action="store_true", help="print JSON, with every round, in place of the tables")
    add(
        "--profile",
        type=Path,
        nargs="?",
        const=CACHE / "profile.txt",
        metavar="FILE",
        help="sample Tallygate under load with py-spy, print the top entries and save the stacks",
    )
    return parser
