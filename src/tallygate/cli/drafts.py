"""How a reviewer accepts contracts in a terminal."""

import sys
from pathlib import Path

import typer
from pydantic import Field

from tallygate.cli.output import visible
from tallygate.config.contracts import Contract
from tallygate.config.document import Document
from tallygate.config.fields import Section
from tallygate.config.loader import validate
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.reports import Review


class ContractsFile(Section):
    """What `server review --yaml` prints."""

    tools: dict[str, Contract] = Field(default_factory=dict)
    """Contracts, by tool name."""


def read_contracts(path: Path) -> dict[str, Contract]:
    return validate(Document(path, None), ContractsFile).tools


def ask_about_drafts(review: Review, tools: list[str] | None) -> Acceptance:
    """Asks about the pack, then the reads, then each draft that is left."""
    left = [entry for entry in review.items if entry.draft and (not tools or entry.name in tools)]
    pack = review.pack.name if review.pack else None
    packed = [entry for entry in left if entry.from_pack]
    reads, names = False, []
    try:
        if packed and _ask(f"Accept the pack {pack!r} for {len(packed)} of its tools?"):
            left = [entry for entry in left if not entry.from_pack]
        else:
            pack = None
        reading = [entry.name for entry in left if entry.draft and entry.draft["effect"] == "read"]
        reads = bool(reading) and _ask(f"Accept as reads: {', '.join(reading)}?")
        left = [entry for entry in left if not (reads and entry.name in reading)]
        if left and _ask(f"Go through the other drafts ({len(left)}) one by one?"):
            names = [entry.name for entry in left if _ask(f"Accept {entry.name}: {entry.draft}?")]
    except typer.Abort:
        # A person who interrupts wants nothing done. A script that runs out of answers accepts no contract.
        if sys.stdin.isatty():
            raise
        typer.echo(err=True)
        return Acceptance()
    return Acceptance(pack=pack, reads=reads, drafts=names)


def _ask(question: str) -> bool:
    return typer.confirm(visible(question), err=True)
