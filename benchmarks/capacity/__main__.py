"""Puts one worker under load from mixed tenants, and says whether it held."""

import argparse
import asyncio
import json
from dataclasses import asdict
from pathlib import Path

from benchmarks import isolation
from benchmarks.capacity import flood, overload, sizing, soak, streams
from benchmarks.capacity.crowds import install_locust
from benchmarks.capacity.site import open_site
from benchmarks.errors import BenchmarkError, exit_on_error
from benchmarks.folders import kept_on_failure

SCENARIOS = {"streams": streams, "flood": flood, "soak": soak, "overload": overload, "sizing": sizing}


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.capacity", description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--database", choices=("sqlite", "postgresql"), default="sqlite")
    parser.add_argument("--seconds", type=int, metavar="N", help="the length of the load, or of each phase")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures and the checks")
    return parser.parse_args()


async def run(options, folder):
    scenario = SCENARIOS[options.scenario]
    async with open_site(folder, options.database) as site:
        result = await scenario.run(site, options.seconds or scenario.SECONDS)
        result.checks["the gateway logged no crash"] = "Traceback" not in site.gateway.log()
    return result


def main():
    options = parse()
    isolation.enter("benchmarks.capacity", install=install_locust, mounts=True)
    with kept_on_failure("tallygate-capacity-") as folder:
        print(f"{options.scenario} on {options.database}\n", flush=True)
        result = asyncio.run(run(options, folder))
        result.show()
        if options.json:
            options.json.write_text(json.dumps(asdict(result) | {"passed": result.passed}, indent=1))
        if not result.passed:
            raise BenchmarkError("the run failed")


if __name__ == "__main__":
    exit_on_error(main)
