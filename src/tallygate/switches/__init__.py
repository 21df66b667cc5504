"""Kill switches. One that is set on `SYSTEM` stops the same thing for every tenant."""

from tallygate.config.switches import APPROVALS, QUEUES, RUNS, Kind
from tallygate.switches.board import Cut, Switchboard, Watch
from tallygate.switches.records import Order, Resolve, Switch, as_stored, listing, read, resume, stop
from tallygate.switches.stopped import Halted, Stopped

__all__ = [
    "APPROVALS",
    "QUEUES",
    "RUNS",
    "Cut",
    "Halted",
    "Kind",
    "Order",
    "Resolve",
    "Stopped",
    "Switch",
    "Switchboard",
    "Watch",
    "as_stored",
    "listing",
    "read",
    "resume",
    "stop",
]
