"""Kill switches. One that is set on `SYSTEM` stops the same thing for every tenant."""

from tallygate.switches.board import Switchboard
from tallygate.switches.records import Kind, Switch, listing, resume, stop

__all__ = ["Kind", "Switch", "Switchboard", "listing", "resume", "stop"]
