"""Prints the results, as tables or as JSON."""

import json
import os
import platform
from dataclasses import asdict
from pathlib import Path

from benchmarks.catalog import Json
from benchmarks.options import Options
from benchmarks.results import FOOTPRINT_TARGET, Comparison, Results

_VERDICTS = {True: "met", False: "MISSED", None: ""}
_FOOTPRINT_LABELS = {
    "start_seconds": "start to first reply, s",
    "idle_mb": "idle memory, MB",
    "install_mb": "base install, MB",
}


def as_json(results: Results, options: Options) -> str:
    workloads: Json = {}
    for workload in options.workloads:
        comparison = results.comparison(workload)
        speeds = results.speeds.get(workload.name, {})
        workloads[workload.name] = {
            "connections": workload.connections,
            "gateways": {name: asdict(speed) for name, speed in speeds.items()},
            "comparison": comparison and asdict(comparison),
        }
    document = {
        "machine": _machine(),
        "peers": {gateway.name: gateway.packages for gateway in options.gateways if gateway.packages},
        "workloads": workloads,
        "footprint": {
            "gateways": {name: asdict(footprint) for name, footprint in results.footprints.items()},
            "target": asdict(FOOTPRINT_TARGET),
            "met": results.footprint_met(),
        },
        "failures": [asdict(failure) for failure in results.failures],
    }
    return json.dumps(document, indent=2)


def as_text(results: Results, options: Options) -> str:
    sections = [f"{_machine()}. Medians of {options.repeats} rounds of {options.seconds:g} s."]
    if results.speeds:
        sections.append(_speed_table(results, options))
    if results.footprints:
        sections.append(_footprint_table(results))
    sections += [f"FAILED {each.workload}, {each.gateway}: {each.message}" for each in results.failures]
    return "\n\n".join(sections)


def _speed_table(results: Results, options: Options) -> str:
    figures = ["CPU µs", "spread", "req/s", "p50 ms", "p99 ms"]
    rows = [["workload", "gateway", *figures, "ratio", "to", "target", ""]]
    for workload in options.workloads:
        for index, (name, speed) in enumerate(results.speeds.get(workload.name, {}).items()):
            costs = [each.cpu_us for each in speed.rounds]
            rows.append(
                [
                    "" if index else workload.name,
                    name,
                    f"{speed.cpu_us:,.0f}",
                    f"{(max(costs) - min(costs)) / speed.cpu_us:.0%}" if len(costs) > 1 else "",
                    f"{speed.requests_per_second:,.0f}",
                    f"{speed.p50_ms:,.1f}",
                    f"{speed.p99_ms:,.1f}",
                    *_comparison_cells(None if index else results.comparison(workload)),
                ]
            )
    return _table(rows, left={0, 1, 8, 10})


def _comparison_cells(comparison: Comparison | None) -> list[str]:
    if comparison is None:
        return [""] * 4
    target = "" if comparison.target is None else f"{comparison.target:.3f}"
    return [f"{comparison.ratio:.3f}", comparison.against, target, _VERDICTS[comparison.met]]


def _footprint_table(results: Results) -> str:
    rows = [["footprint", *results.footprints, "target", ""]]
    met = results.footprint_met()
    for name, label in _FOOTPRINT_LABELS.items():
        values = [getattr(footprint, name) for footprint in (*results.footprints.values(), FOOTPRINT_TARGET)]
        rows.append([label, *(f"{value:.3g}" for value in values), _VERDICTS[met.get(name)]])
    return _table(rows, left={0, len(rows[0]) - 1})


def _table(rows: list[list[str]], left: set[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index in left else '>'}{width}" for index, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, formats)).rstrip() for row in rows)


def _machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(models, platform.machine())}, {os.cpu_count()} cores, Python {platform.python_version()}"
