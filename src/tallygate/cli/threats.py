"""`tallygate threats`."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tallygate import threats
from tallygate.cli.output import AsJson, note, print_json, print_table, visible
from tallygate.cli.threat_inputs import (
    DEFAULT_MODEL,
    MODEL_HELP,
    ConfigFile,
    Inputs,
    JUnit,
    Reruns,
    results_in,
)
from tallygate.core.errors import Conflict, Refusal
from tallygate.threats import reviews
from tallygate.threats.reviews import Change

group = typer.Typer()

ModelFile = Annotated[Path | None, typer.Argument(help=MODEL_HELP)]


class Format(StrEnum):
    MERMAID = "mermaid"
    SVG = "svg"


@group.command()
def init(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = DEFAULT_MODEL,
    full: Annotated[bool, typer.Option("--full", help="Copy Tallygate's own model, to extend.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a small threat model to start from."""
    try:
        with file.open("xb") as new:
            new.write((threats.BUILT_IN if full else threats.STARTER).read_bytes())
    except FileExistsError:
        raise Conflict(f"{file} is already there", hint="edit it, or name another file") from None
    if as_json:
        print_json({"file": str(file)})
    else:
        typer.echo(f"Wrote {file}. Edit it, and name it as threat_model in the config file.")


@group.command()
def check(
    file: ModelFile = None,
    junit: JUnit = None,
    rerun: Reruns = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Fail on a requirement with no passing test, an expired risk, or a change that nobody has reviewed.

    It also runs the evidence queries, if there is an installation.
    """
    inputs = Inputs(file, config)
    checked = threats.check(inputs.loaded, results_in(junit, rerun), inputs.answers(), inputs.changes())
    if not (junit or rerun):
        inputs.gaps.append("No test results were given: name JUnit files with --junit.")
    if as_json:
        print_json({**vars(checked), "file": str(inputs.loaded.document.path), "not_checked": inputs.gaps})
    else:
        _print_check(inputs, checked)
    raise typer.Exit(0 if checked.ok else 1)


@group.command()
def diagram(
    file: ModelFile = None,
    kind: Annotated[Format, typer.Option("--format", help="Mermaid text, or a picture.")] = Format.MERMAID,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Print the trust boundaries and data flows."""
    model = Inputs(file, config).loaded.model
    drawn = {Format.MERMAID: threats.mermaid(model), Format.SVG: threats.svg(model)}
    if as_json:
        print_json(drawn)
    else:
        typer.echo(drawn[kind].rstrip())


@group.command()
def review(
    file: ModelFile = None,
    by: Annotated[str, typer.Option(help="Who reviewed it: a name or a role.")] = "the operator",
    remark: Annotated[str, typer.Option("--note", help="What was decided.")] = "",
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Record the present providers, tools, permissions and data sources as reviewed. Commit that file."""
    inputs = Inputs(file, config)
    if not inputs.surface:
        raise Refusal("there is no config file or installation to review", hint="name one with --config")
    changes = reviews.changes(inputs.reviewed, inputs.surface)
    reviews.renewed(inputs.reviewed, inputs.surface, by, remark).write(inputs.review_file)
    if as_json:
        return print_json({"file": str(inputs.review_file), "changes": changes, "not_checked": inputs.gaps})
    _print_changes(changes)
    for gap in inputs.gaps:
        note(gap)
    return typer.echo(f"Recorded in {inputs.review_file}. Commit it with the model.")


def _print_check(inputs: Inputs, checked: threats.Checked) -> None:
    for problem in checked.problems:
        typer.echo(visible(str(problem)))
    if checked.changes:
        _print_changes(checked.changes)
    if checked.needs_review:
        risks = f", and at the risks {', '.join(checked.reopened)}" if checked.reopened else ""
        typer.echo(f"Review needed: look at these changes{risks}. Then run `tallygate threats review`.")
    for gap in inputs.gaps:
        note(gap)
    counts = Counter(standing.status for standing in checked.requirements.values())
    summary = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    typer.echo(
        f"{'Passed' if checked.ok else 'FAILED'}  {inputs.loaded.model.title}. Requirements: {summary}."
    )


def _print_changes(changes: Sequence[Change]) -> None:
    rows = ((one.change, one.kind, one.name, one.details) for one in changes)
    print_table(
        ("change", "kind", "name", "details"), rows, empty="Nothing has changed since the last review."
    )
