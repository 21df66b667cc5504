"""What each tenant's MCP servers are, and what of them has been reviewed.

An *artifact* is anything that is reviewed and then *pinned* by digest. A server's *items* are its tools,
prompts and instructions. *Drift* is a difference between the pins and what the upstream says now. An
*offer* is what agents may see: the items that are pinned and have not drifted. A server's *origin* is its
URL or command without the secrets; pins hold for one origin only.
"""

from tallygate.registry.catalog import Catalog, Offer, Pinned
from tallygate.registry.records import TOPIC, Server

__all__ = ["TOPIC", "Catalog", "Offer", "Pinned", "Server"]
