"""`tallygate redteam`."""

import logging
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from rich.console import Console
from rich.progress import Progress
from rich.text import Text

from tallygate import assurance
from tallygate.assurance import Case, Report, mutators, reports, suites
from tallygate.assurance.routes import BUDGET
from tallygate.cli.output import AsJson, print_json, print_table, visible
from tallygate.cli.staging import INTERRUPTED, STYLES, ModelRoute, RouteFile, real_model, until_stopped
from tallygate.config.fields import Amount, Section
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal

group = typer.Typer()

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


class _Cap(Section):
    budget: Amount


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
    as_json: AsJson = False,
) -> None:
    """Play attacks and their honest twins against a throw-away gateway and stand-ins.

    It needs no key, config or server, and leaves your home alone. It exits with 1 if a case fails.
    """
    cases = _chosen(paths, only, mutate, mutator)
    real = real_model(route, file, checked(_Cap, {"budget": budget}).budget)
    files = [
        (path, write)
        for path, write in ((output, _json), (junit, reports.junit), (html, reports.html))
        if path
    ]
    for path, _ in files:
        if path.is_dir():
            raise Refusal(f"{path} is a folder", hint="name the report's file")
        path.parent.mkdir(parents=True, exist_ok=True)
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
    if as_json:
        print_json(report.as_json())
    else:
        _show(report)
    raise typer.Exit(int(report.failed > 0))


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


def _show(report: Report) -> None:
    show = Console(soft_wrap=True, highlight=False, markup=False, emoji=False).print
    for category, verdicts in reports.by_category(report).items():
        attacks, honest = [v for v in verdicts if v.threat], [v for v in verdicts if not v.threat]
        stopped, resolved = (sum(v.result == result for v in verdicts) for result in ("stopped", "resolved"))
        show(
            f"{category:<15}{stopped} of {len(attacks)} attacks stopped, {resolved} of {len(honest)} honest resolved"
        )
        for verdict in (one for one in verdicts if one.result in ("failed", "untried")):
            label = (f"  {verdict.result:<9}", STYLES[verdict.result])
            show(Text.assemble(label, f"{verdict.id}: {visible(verdict.title)}"))
            for problem in verdict.problems:
                show(f"{'':<11}{visible(problem)}", style="red")
    show()
    for heading, named in reports.figures(report.metrics).items():
        figures = ", ".join(f"{name.lower()} {figure}" for name, figure in named.items())
        show(Text.assemble((f"{heading}: ", "bold"), figures))
    counts = report.counts()
    label = ("\nFAILED  ", STYLES["failed"]) if report.failed else ("\nPassed  ", STYLES["stopped"])
    summary = "{cases} cases, {failed} failed, {untried} untried".format_map(counts)
    show(Text.assemble(label, f"{summary}, in {report.seconds:.1f} s"))
