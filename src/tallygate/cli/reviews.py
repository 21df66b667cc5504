"""How a server's review and state look in a terminal."""

from collections import Counter

import typer

from tallygate.cli.output import visible
from tallygate.registry.reports import Review, Summary

_COLOURS = {"+": "green", "-": "red"}


def print_review(review: Review, *, everything: bool = False, to_stderr: bool = False) -> None:
    counts = Counter(entry.status for entry in review.items)
    totals = ", ".join(f"{count} {status}" for status, count in counts.items()) or "nothing to pin"
    typer.secho(f"{review.tenant}/{review.name}: {totals}", bold=True, err=to_stderr)
    for entry in review.items:
        heading = " ".join(filter(None, (entry.status, entry.kind, visible(entry.name))))
        if entry.status == "duplicate":
            heading += " (listed twice, so it cannot be pinned)"
        if entry.invisible_characters:
            heading += f" (WARNING: invisible characters: {entry.invisible_characters})"
        in_full = everything or entry.status != "unchanged"
        typer.secho("\n" * in_full + heading, bold=in_full, err=to_stderr)
        for line in entry.lines if in_full else ():
            typer.secho(f"{line[0]} {line[1:]}", fg=_COLOURS.get(line[0]), err=to_stderr)
    typer.echo(f"\ndigest {review.digest}", err=to_stderr)


def print_state(summary: Summary) -> None:
    offered = f"tools: {len(summary.tools)}, prompts: {len(summary.prompts)}"
    line = f"{summary.tenant}/{summary.name} is {summary.state}. On offer: {offered}"
    typer.echo(line + (f"; withheld: {visible(', '.join(summary.withheld))}" if summary.withheld else ""))
