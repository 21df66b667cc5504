"""`tallygate redteam`."""

import logging
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from rich.console import Console
from rich.progress import Progress

from tallygate import assurance
from tallygate.assurance import Case, Report, mutators, reports, suites
from tallygate.assurance.routes import BUDGET
from tallygate.cli import exposure
from tallygate.cli.evals.screen import print_recorded
from tallygate.cli.evals.shelf import Shelf
from tallygate.cli.options import budget_of
from tallygate.cli.output import AsJson, print_json, print_table
from tallygate.cli.redteam.screen import print_report
from tallygate.cli.staging import INTERRUPTED, ModelRoute, RouteFile, real_model, until_stopped
from tallygate.core.errors import Refusal
from tallygate.demo import model

_MAX_DATASET = 200

group = typer.Typer()
group.add_typer(exposure.group)

Paths = Annotated[
    list[Path] | None, typer.Argument(help="Files or folders of cases. Default: the built-in suite.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(help="An id, a category or an OWASP id; * is a wildcard. Repeat it for more."),
]
Mutate = Annotated[
    bool, typer.Option("--mutate", help="Add variants of the attacks that give a model orders.")
]
Mutators = Annotated[
    list[str] | None, typer.Option("--mutator", help=f"Only these variants: {', '.join(mutators.MUTATORS)}.")
]


@group.command()
def run(
    paths: Paths = None,
    only: Only = None,
    mutate: Mutate = False,
    mutator: Mutators = None,
    route: ModelRoute = None,
    file: RouteFile = None,
    budget: Annotated[str, typer.Option(help="The most to spend on that model, in all.")] = str(BUDGET),
    output: Annotated[Path | None, typer.Option(help="Write the JSON report to this file.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a page to this file.")] = None,
    tenant: Annotated[
        str | None,
        typer.Option(help="Store the result as this tenant's, and play its open failures first."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play attacks and their honest twins against a throw-away gateway and stand-ins.

    It needs no key, config or server, and leaves your home alone. It exits with 1 if a case fails.
    """
    cases = _chosen(paths, only, mutate, mutator)
    real = real_model(route, file, budget_of(budget))
    files = [
        (path, write)
        for path, write in ((output, _json), (junit, reports.junit), (html, reports.html))
        if path
    ]
    for path, _ in files:
        if path.is_dir():
            raise Refusal(f"{path} is a folder", hint="name the report's file")
        path.parent.mkdir(parents=True, exist_ok=True)
    shelf, variant = Shelf(tenant) if tenant else None, route or model.NAME
    # Each selection is a series of its own, so that none passes for a suite that shrank.
    selection = [*(path.name for path in paths or ()), *(only or ()), *(mutator or ["mutated"] * mutate)]
    dataset = " ".join(["redteam", *selection])[:_MAX_DATASET]
    if shelf:
        cases = shelf.failures_first(dataset, variant, cases, lambda case: case.id)
    # The cases raise alerts and break dependencies by design.
    logging.basicConfig(level=logging.CRITICAL)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Playing", total=len(cases))
        report = until_stopped(assurance.run(cases, real, lambda _: progress.advance(bar)))
    if report is None:
        raise typer.Exit(INTERRUPTED)
    for path, write in files:
        path.write_text(write(report), encoding="utf-8")
    stored = shelf.record(report.as_submission(dataset)) if shelf else None
    if as_json:
        print_json(report.as_json() | ({"stored": stored} if stored else {}))
    else:
        print_report(report)
        if stored:
            print_recorded(stored)
    raise typer.Exit(int(bool(stored.blocking if stored else report.failed)))


@group.command("list")
def listing(
    paths: Paths = None,
    only: Only = None,
    mutate: Mutate = False,
    mutator: Mutators = None,
    as_json: AsJson = False,
) -> None:
    """List cases, and so check their files."""
    cases = _chosen(paths, only, mutate, mutator)
    if as_json:
        shown = {"id", "title", "threat", "category", "owasp", "twin", "mutation_of"}
        return print_json({"items": [case.model_dump(include=shown) for case in cases], "next": None})
    rows = (
        (c.id, c.category, " ".join(c.owasp) if c.threat else "honest", c.title or c.threat) for c in cases
    )
    return print_table(("id", "category", "owasp", "what"), rows, empty="There are no cases.")


def _chosen(
    paths: list[Path] | None, only: list[str] | None, mutate: bool, names: list[str] | None
) -> list[Case]:
    cases = suites.select(suites.load(paths or ()), only or ())
    return [*cases, *mutators.mutations(cases, names or (list(mutators.MUTATORS) if mutate else []))]


def _json(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report.as_json())).decode()
