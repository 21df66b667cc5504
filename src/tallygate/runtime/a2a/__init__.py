"""Hosted agents behind the A2A door. A context is one run, and a task is one message with its reply."""

from tallygate.runtime.a2a.agent import Offered
from tallygate.runtime.a2a.watching import POLL_SECONDS, Watch

__all__ = ["POLL_SECONDS", "Offered", "Watch"]
