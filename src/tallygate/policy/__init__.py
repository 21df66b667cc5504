"""The one decision point. It is given a *query*, and answers with a decision.

A *policy* is the built-in *base* together with one tenant's own Cedar *rules*, which can only narrow it.
A *point* is a place where a decision is enforced. A *bound* is a tenant's rule that accepts an irreversible
call up to an amount. Deciding does no I/O.
"""

from tallygate.policy.engine import Policy
from tallygate.policy.query import Mode, Point, Query
from tallygate.policy.recording import encode
from tallygate.policy.versions import Policies

__all__ = ["Mode", "Point", "Policies", "Policy", "Query", "encode"]
