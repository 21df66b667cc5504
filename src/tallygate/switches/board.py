"""A worker's view of the switches."""

from sqlalchemy import Connection

from tallygate.core.errors import Forbidden
from tallygate.store import Cached, Changes
from tallygate.switches.records import TOPIC, Kind, listing


class Stopped(frozenset[tuple[Kind, str]]):
    """What is stopped for one tenant."""

    def check(self, kind: Kind, target: str = "") -> None:
        """The reason stays out of the message, which an agent reads."""
        if self and (kind, target) in self:
            what = "writes are" if kind is Kind.WRITES else f"this {kind} is"
            raise Forbidden(f"{what} stopped by an administrator", code=f"{kind}_stopped")


class Switchboard:
    def __init__(self, changes: Changes) -> None:
        self.of = Cached(changes, _stopped, TOPIC).get


def _stopped(connection: Connection, tenant: str) -> Stopped:
    return Stopped((switch.kind, switch.target) for switch in listing(connection, tenant))
