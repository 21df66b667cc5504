"""Makes each write happen at most once.

An *operation* is one write, on record before it is sent. It has *claims*: a *key* says that another call
is the same operation, and a *target* keeps other writes of that tool away while its outcome is unknown.
"""

from tallygate.operations.claims import Claims, Obstacle, Prior
from tallygate.operations.records import Operation, State

__all__ = ["Claims", "Obstacle", "Operation", "Prior", "State"]
