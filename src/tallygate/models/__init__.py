"""The metered model call.

A *dialect* knows one API's requests, replies and streams. A *route* is where a model name leads, with its
prices. A name that is spread over several *deployments* has one `Route` for each.
Requests pass through in their own dialect: only the members that metering needs are changed.
"""

from tallygate.models.calls import ModelCalls
from tallygate.models.checks import problems
from tallygate.models.routes import Routes
from tallygate.models.sampling import sample

__all__ = ["ModelCalls", "Routes", "problems", "sample"]
