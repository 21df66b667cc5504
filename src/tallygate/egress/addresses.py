"""Decides whether an address may be dialled."""

from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address

from tallygate.core.errors import Forbidden


@dataclass(frozen=True)
class Reach:
    #: For a URL that the operator wrote.
    anywhere: bool = False
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    def check(self, host: str) -> None:
        address = ip_address(host)
        if not (self.anywhere or address.is_global or any(address in network for network in self.networks)):
            raise Forbidden(
                "the URL leads to an address that is not public",
                code="egress_denied",
                hint="the operator can allow it with the tenant's allow_networks setting",
            )


ANYWHERE = Reach(anywhere=True)
PUBLIC = Reach()
