"""Observe mode: for a while, flow and policy record what they would stop, and let it through.

A *window* is one such while. It ends by the clock, so nothing has to run for enforcement to return.
`policy.waiving` says what a window waives.
"""

from tallygate.observing.marks import headers, marked
from tallygate.observing.windows import MAX_DAYS, Status, start, status, stop, until

__all__ = ["MAX_DAYS", "Status", "headers", "marked", "start", "status", "stop", "until"]
