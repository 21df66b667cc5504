"""Tables for people and JSON for scripts. Results go to standard output, all else to standard error."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import msgspec
import typer

from tallygate.core.characters import is_invisible
from tallygate.core.errors import Refusal

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", help="It prints JSON either way.")]
Tenant = Annotated[str, typer.Argument(help="The tenant's name.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="The most rows to list.")]


def print_json(value: object) -> None:
    typer.echo(to_json(value).decode())


def to_json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_dump_model)


def tell(value: object, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        typer.echo(visible(sentence))


def print_text(text: str, *, err: bool = False) -> None:
    for line in text.expandtabs(4).splitlines():
        typer.echo(visible(line), err=err)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    """Cells are never cut, so that an id can be copied."""
    from rich.cells import cell_len

    lines = [[visible("" if cell is None else str(cell)) for cell in row] for row in rows]
    if not lines:
        return note(empty)
    lines.insert(0, [column.upper() for column in columns])
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.echo("  ".join(padded).rstrip())
    return None


def print_fields(fields: Mapping[str, object]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        typer.echo(f"{name:<{width}}  {visible('-' if value is None else str(value))}")


def print_sections(sections: Mapping[str, Sequence[str]], *, err: bool) -> None:
    """Each heading that has lines, with those indented under it."""
    for heading, lines in sections.items():
        if lines:
            typer.echo("\n  ".join(map(visible, (heading, *lines))) + "\n", err=err)


def visible(text: str) -> str:
    """Spells out control and invisible characters, so that outside text cannot drive the terminal."""
    return "".join(c.encode("unicode_escape").decode() if is_invisible(c) else c for c in text)


def note(message: str) -> None:
    typer.echo(message, err=True)


@contextmanager
def working(what: str) -> Iterator[None]:
    """Shows that long work goes on, to a person: a log or a pipe gets nothing."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        progress.add_task(visible(what))
        yield


def fail(refusal: Refusal, status: int = 1) -> NoReturn:
    arguments = sys.argv[: sys.argv.index("--")] if "--" in sys.argv else sys.argv
    if "--json" in arguments:
        details = {"problems": problems} if (problems := getattr(refusal, "problems", None)) else {}
        print_json({"error": {"code": refusal.code, "message": str(refusal), **details}})
    note(f"error: {refusal.message}" + (f"\nhint: {refusal.hint}" if refusal.hint else ""))
    sys.exit(status)


def _dump_model(value: Any) -> object:
    return value.model_dump(mode="json")
