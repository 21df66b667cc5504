"""Puts the tools of an agent's own process under a Tallygate gateway. It needs only the standard library."""

from tallygate.client.errors import GatewayError, Stopped, ToolFailed
from tallygate.client.tools import Tallygate

__all__ = ["GatewayError", "Stopped", "Tallygate", "ToolFailed"]
