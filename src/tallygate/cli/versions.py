"""How an artifact and its versions look in a terminal."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import msgspec
import typer

from tallygate.cli.findings import print_findings, print_marked
from tallygate.cli.output import print_fields, print_table, to_json, visible
from tallygate.core.findings import Finding
from tallygate.registry import Artifact
from tallygate.registry.overview import Report, Standing

_SHORT_DIGEST = 12
#: Members of a manifest that tell a person nothing. `provenance` says who signed it.
_OPAQUE = ("signature", "sigstore_bundle")


def print_standings(found: Sequence[Standing]) -> None:
    print_table(
        ("artifact", "status", "version", "digest", "canary", "waiting"),
        [
            (_name(s), s.status, s.version, (s.digest or "")[:_SHORT_DIGEST], s.canary, s.waiting)
            for s in found
        ],
        empty="There are no artifacts.",
    )


def print_standing(standing: Standing) -> None:
    in_force = [f"version {standing.version}"] if standing.version else []
    in_force += [f"version {standing.canary} as a canary"] if standing.canary else []
    typer.echo(visible(f"{_name(standing)}: {standing.status}. In force: {', '.join(in_force) or 'nothing'}"))


def print_report(report: Report, changes: Sequence[str] = (), *, to_stderr: bool = False) -> None:
    plan = report.canary
    fields = {
        "artifact": f"{_name(report.artifact)} ({report.artifact.status})",
        "version": f"{report.version}, {report.state}, by {report.by} at {report.at}",
        "digest": report.digest,
        **{f"manifest {name}": value for name, value in report.manifest.items() if name not in _OPAQUE},
        "provenance": report.provenance,
        "canary": plan and f"{plan.percent}% of runs, and {', '.join(plan.keys + plan.users) or 'no others'}",
        "failed uses": plan and f"{report.errors} of {report.uses}",
        "drift": "; ".join(report.drift),
        "stages": ", ".join(report.stages),
        "verdict": report.verdict,
        "override": report.override,
    }
    with redirect_stdout(sys.stderr if to_stderr else sys.stdout):
        print_marked(changes)
        print_fields({name: _plain(value) for name, value in fields.items() if value})
        print_findings(msgspec.convert(report.findings, list[Finding]))


def _name(standing: Standing) -> str:
    return str(Artifact(standing.tenant, standing.kind, standing.name))


def _plain(value: object) -> object:
    return to_json(value).decode() if isinstance(value, dict | list) else value
