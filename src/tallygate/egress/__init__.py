"""The only way out of the process over HTTP.

A request's *reach* says which addresses it may be sent to besides public ones.
"""

from tallygate.egress.addresses import ANYWHERE, PUBLIC, Denied, Reach
from tallygate.egress.client import Egress, Reply, Unreachable

__all__ = ["ANYWHERE", "PUBLIC", "Denied", "Egress", "Reach", "Reply", "Unreachable"]
