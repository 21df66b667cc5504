"""`tallygate drill`."""

import logging
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tallygate.assurance import drills
from tallygate.assurance.drills import Drill, Review
from tallygate.assurance.drills.review import COLUMNS
from tallygate.cli.evals.shelf import Shelf
from tallygate.cli.output import AsJson, print_json, print_table
from tallygate.cli.staging import to_the_end
from tallygate.core import jsonio


def drill(
    which: Annotated[Drill | None, typer.Argument(help="Default: both.")] = None,
    output: Annotated[Path, typer.Option(help="The folder for the reviews.")] = Path("drills"),
    tenant: Annotated[
        str | None, typer.Option(help="Store the results as this tenant's, for the console.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse a denial of wallet or a tool swap, and write its review in Markdown and JSON.

    It runs on a throw-away gateway on loopback, costs nothing, and without --tenant leaves your home alone.
    It exits with 1 if an objective is missed.
    """
    shelf = Shelf(tenant) if tenant else None
    if shelf:
        shelf.check()
    output.mkdir(parents=True, exist_ok=True)
    # The regression cases raise alerts by design.
    logging.getLogger("tallygate").setLevel(logging.CRITICAL)
    reviews = []
    for one in [which] if which else Drill:
        review = to_the_end(f"Running the {one} drill", drills.run(one))
        reviews.append(review)
        path = _write(review, output)
        if shelf:
            shelf.record(review.as_submission())
        if not as_json:
            print_table(COLUMNS, (measure.row() for measure in review.measures), empty="")
            typer.echo(f"Objectives missed: {len(review.gaps)}. The review is {path}\n")
    ok = not any(review.gaps for review in reviews)
    if as_json:
        print_json({"ok": ok, "items": [review.as_json() for review in reviews]})
    raise typer.Exit(0 if ok else 1)


def _write(review: Review, folder: Path) -> Path:
    """Earlier reviews stay, to compare with."""
    path = folder / f"{review.drill}-{review.started[:19].replace(':', '')}.md"
    path.write_text(review.markdown())
    path.with_suffix(".json").write_bytes(msgspec.json.format(jsonio.encode(review.as_json())))
    return path
