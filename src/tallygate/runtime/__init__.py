"""Runs the agents that tenants declare.

A *hosted run* is a run whose agent the gateway plays itself, through the same model call and pipeline as an
outside agent. Its *log* of encrypted *events* is all of its state, so any worker can carry it on. A run
*rests* when it needs something from outside, and then no worker holds it. A *hand-off* is its account of
why it had to stop. An *excerpt* is the part of an event that copies a document or a note.
"""

from tallygate.runtime.desk import Desk, Started, View
from tallygate.runtime.records import Status
from tallygate.runtime.retention import erase

__all__ = ["Desk", "Started", "Status", "View", "erase"]
