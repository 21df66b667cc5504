"""Remote agents as tools, so that the hub and the A2A door reach them through the one pipeline."""

from tallygate.actions.delegating.calls import Calls, check_peer
from tallygate.actions.delegating.hub import RemoteTools

__all__ = ["Calls", "RemoteTools", "check_peer"]
