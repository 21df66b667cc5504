"""Decides whether an address may be dialled."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

from tallygate.core.errors import Forbidden, Refusal

Address = IPv4Address | IPv6Address

#: Spelled out, because `ipaddress.is_global` differs between Python releases and counts multicast in.
_NOT_PUBLIC = tuple(
    ip_network(network)
    for networks in (
        ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"),  # private, CGNAT
        ("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"),  # this host, link, multicast and up
        ("192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "2001::/23"),  # protocols, such as Teredo
        ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20"),  # examples
        ("::/3", "4000::/2", "8000::/1"),  # all of IPv6 but global unicast
    )
    for network in networks
)
#: Clouds hand out their machines' credentials here. A range that happens to hold one does not allow it.
_METADATA = frozenset(
    ip_address(address)
    for addresses in (
        ("169.254.169.254", "169.254.170.2", "169.254.170.23", "fd00:ec2::254", "fd00:ec2::23"),
        ("fd20:ce::254", "168.63.129.16", "100.100.100.200", "192.0.0.192"),
    )
    for address in addresses
)
_NAT64 = IPv6Network("64:ff9b::/96")
_LOOPBACK = ("127.0.0.1", "::1")


class Denied(Forbidden):
    """Names no address, which would tell a tenant what the operator's own names resolve to."""

    code = "egress_denied"

    def __init__(self) -> None:
        super().__init__(
            "the URL leads to an address that is not public",
            hint="the operator can allow it with the tenant's allow_networks setting",
        )


@dataclass(frozen=True)
class Reach:
    #: For a URL that the operator wrote. It covers that origin, and not where it redirects.
    anywhere: bool = False
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    def allows(self, host: str) -> bool:
        """`host` is an address in any spelling. A name is not allowed until it is resolved."""
        if self.anywhere:
            return True
        if (address := literal(host)) is None:
            return False
        address = _destination(address)
        if address in _METADATA:
            return ip_network(address) in self.networks
        return any(address in network for network in self.networks) or not any(
            address in network for network in _NOT_PUBLIC
        )

    def check_url(self, url: str) -> None:
        """Refuses what is plainly out of reach, with no lookup. Names are checked when they are dialled."""
        try:
            host = web_url(url).raw_host or ""
        except ValueError:
            raise Refusal("this is not a web address", code="invalid_url") from None
        if f".{host.rstrip('.')}".endswith(".localhost"):
            if not any(map(self.allows, _LOOPBACK)):
                raise Denied
        elif literal(host) is not None and not self.allows(host):
            raise Denied


ANYWHERE = Reach(anywhere=True)
PUBLIC = Reach()


def literal(host: str) -> Address | None:
    """Reads an address as the system would: `0x7f.1`, `2130706433` and `0177.0.0.1` are all loopback."""
    with suppress(OSError, ValueError):
        if ":" in host:
            return IPv6Address(host.partition("%")[0])
        return IPv4Address(socket.inet_aton(host.rstrip(".")))
    return None


def web_url(text: str) -> URL:
    """Gives an IPv4 address its one spelling. Raises ValueError unless this is an http or https URL."""
    url = URL(text)
    if url.scheme not in ("http", "https") or not url.raw_host or url.user or url.password:
        raise ValueError("not a web address")
    address = literal(url.raw_host)
    return url.with_host(str(address)) if isinstance(address, IPv4Address) else url


def _destination(address: Address) -> Address:
    """An IPv6 address that wraps an IPv4 one is judged by where it leads."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
