"""Where a call out is going."""

from dataclasses import dataclass

from tallygate.config.manifests import Permissions
from tallygate.config.servers import Server
from tallygate.core.jsonio import Json
from tallygate.egress import Reach


@dataclass(frozen=True, slots=True)
class Target:
    """One tenant's use of one server. A shared server is a separate target for each tenant."""

    tenant: str
    name: str
    #: Its `cwd`, if it has a command, is absolute.
    spec: Server
    reach: Reach
    #: The approved ones, whatever `spec.manifest` asks for by now. A review runs under those it weighs.
    permissions: Permissions | None = None
    #: The `clientInfo` to give in place of the gateway's own.
    client: Json | None = None
    #: For a review: gets each host that its sandbox was asked for, with the code of any refusal.
    attempts: dict[str, str | None] | None = None
