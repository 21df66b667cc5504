"""The A2A door: each of a tenant's remote agents, and each hosted agent that it offers, at `/a2a/NAME`.

An *agent* here is either kind, as one caller meets it. The door owns tasks, lists and push configs, and
the agent does the work.
"""

from tallygate.doors.a2a.agent import Agent
from tallygate.doors.a2a.door import Door

__all__ = ["Agent", "Door"]
