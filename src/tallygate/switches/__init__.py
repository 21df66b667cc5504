"""Kill switches. One that is set on `SYSTEM` stops the same thing for every tenant."""

from tallygate.switches.board import Cut, Switchboard
from tallygate.switches.kinds import APPROVALS, QUEUES, RUNS, Kind
from tallygate.switches.records import Order, Switch, listing, resume, stop
from tallygate.switches.stopped import Halted, Stopped

__all__ = [
    "APPROVALS",
    "QUEUES",
    "RUNS",
    "Cut",
    "Halted",
    "Kind",
    "Order",
    "Stopped",
    "Switch",
    "Switchboard",
    "listing",
    "resume",
    "stop",
]
