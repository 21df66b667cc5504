"""The MCP door: `/mcp/{server}` for one server, and `/mcp` for all of a tenant's.

It serves clients of both eras, and keeps nothing about a client in memory between requests. Session ids and
request state are sealed to the credential. What must reach a request on another worker goes as *mail*. A
*conversation* is one request from its arrival to its answer, and an *outlet* is where its messages go.
"""

from tallygate.doors.mcp.door import Door

__all__ = ["Door"]
