"""Kills, stalls and starves real gateways under load, and judges them by the ledgers of their peers."""

import argparse
import logging
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import msgspec

from benchmarks import isolation
from benchmarks.errors import BenchmarkError, exit_on_error
from benchmarks.faults import exercise, records, tenants
from benchmarks.faults.deployments import DEPLOYMENTS
from benchmarks.faults.evidence import Evidence, Ledgers
from benchmarks.faults.host import Disk
from benchmarks.faults.judge import Judge
from benchmarks.faults.load import Load
from benchmarks.faults.mayhem import Mayhem
from benchmarks.faults.upstreams import Upstreams
from benchmarks.folders import kept_on_failure
from tests.support.mcp_http import hosting
from tests.support.provider import provider

SHOWN_BREACHES = 5


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--database", choices=DEPLOYMENTS, default="sqlite")
    parser.add_argument("--outage", type=float, default=10, metavar="SECONDS", help="how long each lasts")
    parser.add_argument("--evidence", type=Path, metavar="FILE", help="save the ledgers and records as JSON")
    return parser.parse_args()


def run(options, folder):
    ledgers = Ledgers()
    upstreams = Upstreams(options.seed, ledgers)
    with ExitStack() as stack:
        disk = Disk(folder / "disk")
        stack.callback(disk.remove)
        host, models = stack.enter_context(hosting()), stack.enter_context(provider())
        models.respond = upstreams.respond
        deployment = stack.enter_context(DEPLOYMENTS[options.database]())
        deployment.open(folder, disk, tenants.config(models))
        # The last tenant's budget runs out among the kills.
        caps = (tenants.NO_CAP, tenants.NO_CAP, 20 + 2 * options.kills)
        teams = [tenants.Tenant(deployment.gateway, host, upstreams, ledgers, cap) for cap in caps]
        with Load(options.seed, deployment.doors, ledgers, teams) as load:
            mayhem = Mayhem(Random(options.seed), deployment, disk, upstreams, load, ledgers, options.outage)
            mayhem.play(options.kills)
        records.wait_for_rest(deployment.gateway)
        for node in deployment.nodes:
            node.gateway.stop()
        return Evidence(ledgers, records.read(deployment.gateway, [team.name for team in teams], ledgers))


def report(judge):
    """True if nothing is breached, and everything was exercised."""
    breaches, counts = judge.breaches(), exercise.counts(judge)
    for title, found in breaches.items():
        print(f"{len(found):>8,}  {title}", *found[:SHOWN_BREACHES], sep="\n            ")
    print()
    for title, count in counts.items():
        print(f"{count:>8,}  {title}{'' if count else ': NOT EXERCISED'}")
    for name, waits in exercise.refusals(judge).items():
        print(f"{max(waits, default=0):>6.2f} s  Slowest refusal in a {name}")
    return all(counts.values()) and not any(breaches.values())


def _is_news(record):
    """That a killed gateway hung up on an upstream is not."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionResetError))


def main():
    options, began = parse(), time.monotonic()
    isolation.enter("benchmarks.faults", mounts=True)
    # libfaketime leaves shared memory behind for each process that is killed.
    Disk(Path("/dev/shm"))
    logging.getLogger("aiohttp.server").addFilter(_is_news)
    with kept_on_failure("tallygate-faults-") as folder:
        print(f"seed {options.seed} on {options.database}", flush=True)
        evidence = run(options, folder)
        (options.evidence or folder / "evidence.json").write_bytes(msgspec.json.encode(evidence))
        print(f"took {time.monotonic() - began:.0f} s\n")
        if not report(Judge(evidence)):
            raise BenchmarkError("the run failed")


if __name__ == "__main__":
    exit_on_error(main)
