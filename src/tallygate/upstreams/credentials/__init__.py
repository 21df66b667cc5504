"""Gets the credential that a call presents to an MCP server, and keeps it out of what comes back.

A *lease* is the credential for one call. Its *principal* says whose credential that is. A *connection* is
a user's consent, given at the server's own provider, to act for them there.
"""

from tallygate.upstreams.credentials.broker import Broker
from tallygate.upstreams.credentials.connecting import Connections
from tallygate.upstreams.credentials.lease import Lease

__all__ = ["Broker", "Connections", "Lease"]
