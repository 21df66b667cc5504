"""Kill switches. One that is set on `SYSTEM` stops the same thing for every tenant."""

from tallygate.switches.board import Switchboard
from tallygate.switches.records import Kind, Order, Switch, listing, resume, stop

__all__ = ["Kind", "Order", "Switch", "Switchboard", "listing", "resume", "stop"]
