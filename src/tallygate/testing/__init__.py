"""The isolation gate, for any multi-tenant HTTP API. It imports none of the server.

A *target* says how to reach an application and make tenants in it. A *case* is one way to call one *route*,
on an object of its *owner*. The gate makes that call with no key, without the scope, and as a *stranger*,
which is another tenant. A *gap* is a route or a query parameter that no case covers.
"""

from tallygate.testing.cases import ANY_KEY, ID, Case
from tallygate.testing.checks import Breach, check
from tallygate.testing.coverage import gaps
from tallygate.testing.targets import Reply, Target, Tenant

__all__ = ["ANY_KEY", "ID", "Breach", "Case", "Reply", "Target", "Tenant", "check", "gaps"]
