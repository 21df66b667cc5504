"""The commands that add a run: from a labelled dataset, or from a file of results."""

from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import eval_rounds as eval_rounds_api
from tallygate.cli.evals.screen import print_recorded, print_run
from tallygate.cli.evals.shelf import Shelf
from tallygate.cli.gateway import Gateway
from tallygate.cli.options import budget_of
from tallygate.cli.output import AsJson, note, print_json, visible, working
from tallygate.cli.runs import Tenant
from tallygate.config.loader import checked
from tallygate.core.errors import Refusal
from tallygate.core.money import to_nano, to_text
from tallygate.evals import Recorded, Submission, datasets, importing, labelling
from tallygate.evals.datasets import Columns, Example
from tallygate.evals.digests import digest
from tallygate.evals.labelling import Labelled, Task
from tallygate.evals.submissions import Result


def run(
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, with an input and its expected label.")],
    model: Annotated[str, typer.Option(help="The route to ask.")],
    instructions: Annotated[
        Path | None, typer.Option(help="A file with the system prompt. Default: one that lists the labels.")
    ] = None,
    budget: Annotated[str, typer.Option(metavar="AMOUNT", help="The most to spend, in all.")] = "1",
    max_tokens: Annotated[int, typer.Option(min=1, help="For each answer, with its reasoning.")] = 2000,
    input_column: Annotated[
        str | None, typer.Option(help="Default: input, text, prompt or the like.")
    ] = None,
    label_column: Annotated[str | None, typer.Option(help="Default: expected, label or the like.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Its name. Default: the file's.")] = None,
    variant: Annotated[str | None, typer.Option(help="What is tested. Default: the model.")] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Have a model label a dataset, at the tenant's cost, and store how it did. Open failures go first.

    It exits with 1 if a failure blocks, or an example is left untried.
    """
    named = {"input": input_column, "label": label_column}
    examples = datasets.read(file, Columns(**{kind: (name,) for kind, name in named.items() if name}))
    prompt = datasets.read_text(instructions) if instructions else labelling.instructions_for(examples)
    task = Task(model, prompt, budget_of(budget), max_tokens)
    # The names are checked before any money is spent.
    series = checked(Submission, {"dataset": dataset or file.stem, "variant": variant or model})
    shelf = Shelf(tenant)
    gateway = shelf.gateway
    gateway.ask(eval_rounds_api.check_model, model)
    examples = shelf.failures_first(series.dataset, series.variant, examples, lambda example: example.id)
    with working(f"Labelling {len(examples):,} examples"):
        done = gateway.run(_label(gateway, task, examples))
    found = {
        "digest": digest(sorted(examples)),
        "summary": labelling.scores(examples, done.results),
        "results": done.results,
        "cost": done.cost,
    }
    recorded = shelf.record(checked(Submission, series.model_dump() | found))
    if done.stopped:
        note(f"Stopped early: {visible(done.stopped)}")
    _conclude(recorded, as_json)


def import_file(
    file: Annotated[Path, typer.Argument(help="promptfoo's .json, garak's .report.jsonl, or our own JSON.")],
    dataset: Annotated[str | None, typer.Option(help="Its name. Default: the scanner's.")] = None,
    variant: Annotated[str | None, typer.Option(help="What was tested. Default: the scan's target.")] = None,
    cost: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Of the round. Default: as the file says.")
    ] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Store a scanner's results. It exits with 1 if a failure blocks, a case is untried, or none was run."""
    given = {"dataset": dataset, "variant": variant, "cost": cost}
    submission = checked(Submission, importing.read(file) | {k: v for k, v in given.items() if v is not None})
    _conclude(Shelf(tenant).record(submission), as_json)


async def _label(gateway: Gateway, task: Task, examples: list[Example]) -> Labelled:
    """Each batch has what the others left of the budget. A failure loses no answer that was paid for."""
    done, size = Labelled(), eval_rounds_api.MAX_EXAMPLES
    while not done.stopped and (waiting := examples[len(done.results) :][:size]):
        left = task.budget - Decimal(done.cost)
        if done.results and left <= 0:
            done.stopped = "the budget is spent"
            break
        terms = {"model": task.route, "instructions": task.instructions, "max_tokens": task.max_tokens}
        batch = checked(eval_rounds_api.Batch, terms | {"budget": left, "examples": waiting})
        try:
            more = await gateway.call(eval_rounds_api.label_examples, batch)
        except Refusal as refusal:
            if not done.results:
                raise
            more = Labelled(stopped=refusal.message)
        cost = to_text(to_nano(Decimal(done.cost) + Decimal(more.cost)))
        done = Labelled(done.results + more.results, cost, more.stopped)
    untried = examples[len(done.results) :]
    done.results += (checked(Result, asdict(example) | {"passed": None}) for example in untried)
    return done


def _conclude(recorded: Recorded, as_json: bool) -> None:
    if as_json:
        print_json(recorded)
    else:
        print_run(recorded)
        typer.echo()
        print_recorded(recorded)
    raise typer.Exit(int(bool(recorded.blocking or recorded.untried)))
