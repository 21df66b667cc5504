"""How a command reaches one incident."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, TypeVar

import typer

from tallygate.app.installation import Installation
from tallygate.cli.output import print_json, visible
from tallygate.cli.store import changing
from tallygate.core.callers import COMMAND_LINE
from tallygate.incident import Impact, Incident, assess, records
from tallygate.store import Payloads

T = TypeVar("T")

Id = Annotated[str, typer.Argument(metavar="INCIDENT", help="Its id.")]


class Opened:
    def __init__(self, incident_id: str) -> None:
        self.installation = Installation()
        self.connect = self.installation.database.connect
        self.vault = self.installation.vault
        with self.connect() as connection:
            self.incident = records.get(connection, None, incident_id)

    @cached_property
    def payloads(self) -> Payloads:
        return Payloads(self.installation.database, self.vault)

    def impact(self) -> Impact:
        with self.connect() as connection:
            return assess(connection, self.incident)

    def change(self, step: Callable[..., T], *arguments: object) -> T:
        with changing(self.installation, self.incident.tenant) as tx:
            return step(tx, COMMAND_LINE, *arguments)


def tell(value: object, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        typer.echo(visible(sentence))


def tell_stage(incident: Incident, as_json: bool) -> None:
    stopped = ", ".join(map(str, incident.switches)) or "nothing"
    tell(incident, f"{incident.id} is at the stage '{incident.stage}', and stops {stopped}.", as_json)
