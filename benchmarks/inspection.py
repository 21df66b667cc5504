"""How much review scanning flags: `python -m benchmarks.inspection --help`."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tallygate.core.findings import Finding, Severity, verdict
from tallygate.inspection import scan_definition, scan_skill


def _tools(path: Path) -> Iterator[tuple[str, list[Finding]]]:
    """Each tool is scanned as if every other server in the file were installed beside its own."""
    records = [json.loads(line) for line in path.read_text().split("\n") if line.strip()]
    servers: dict[str, set[str]] = {}
    for record in records:
        servers.setdefault(record.get("server", ""), set()).add(record["tool"]["name"])
    names = set().union(*servers.values())
    for record in records:
        tool, server = record["tool"], record.get("server", "")
        yield f"{server}/{tool['name']}", scan_definition(tool, "", other_tools=names - servers[server])


def _skills(path: Path) -> Iterator[tuple[str, list[Finding]]]:
    for folder in sorted(file.parent for file in path.rglob("SKILL.md")):
        files = {
            str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()
        }
        yield str(folder.relative_to(path)), scan_skill(files)


def main() -> None:
    parser = argparse.ArgumentParser(description="Count the verdicts on tools or skills.")
    parser.add_argument(
        "paths", nargs="+", type=Path, help='Lines of {"server", "tool"}, or a folder of skills.'
    )
    parser.add_argument("--show", choices=["flagged", "passed"], help="List these.")
    options = parser.parse_args()
    for path in options.paths:
        verdicts: Counter[str] = Counter()
        began = time.process_time()
        for name, findings in _skills(path) if path.is_dir() else _tools(path):
            verdicts[verdict(findings)] += 1
            if options.show == ("passed" if verdict(findings) == "clean" else "flagged"):
                print(name)
                for one in findings:
                    if one.severity is not Severity.NOTE:
                        print(f"    {one.severity} {one.rule} {one.place}: {one.excerpt!r}")
        total, flagged = verdicts.total(), verdicts.total() - verdicts["clean"]
        print(
            f"{path.name}: {flagged} of {total} flagged ({flagged / max(total, 1):.1%}), "
            f"{verdicts['block']} blocked, in {time.process_time() - began:.1f} s of CPU"
        )


if __name__ == "__main__":
    main()
