"""The gateway as a client of MCP servers, over Streamable HTTP and standard input and output.

MCP has two *eras*: the stateless revision, and the session-based ones before it. A *session* is one caller's
line to one server, and hides which era that speaks. An *upstream* is a server with all its sessions.
Everything that comes from a server is redacted as it arrives, before anything parses it.
"""

from tallygate.upstreams.mcp.pool import Pool
from tallygate.upstreams.mcp.protocol import Lost, Result, RpcError
from tallygate.upstreams.mcp.requests import Client, Request
from tallygate.upstreams.mcp.upstream import Upstream, read_definitions

__all__ = ["Client", "Lost", "Pool", "Request", "Result", "RpcError", "Upstream", "read_definitions"]
