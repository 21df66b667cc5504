"""How a command reaches one incident."""

from typing import Annotated

import typer

from tallygate.cli.gateway import Gateway, reach_owner
from tallygate.cli.output import tell
from tallygate.incident import Incident, records

Id = Annotated[str, typer.Argument(metavar="INCIDENT", help="Its id.")]


def owner_of(incident_id: str) -> Gateway:
    return reach_owner(lambda connection: records.get(connection, None, incident_id).tenant)


def tell_stage(incident: Incident, as_json: bool) -> None:
    stopped = ", ".join(map(str, incident.switches)) or "nothing"
    tell(incident, f"{incident.id} is at the stage '{incident.stage}', and stops {stopped}.", as_json)
