"""Opens connections only to addresses within a reach."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from tallygate.egress.addresses import Denied, Reach, literal

#: Shorter than the five seconds after which common servers drop an idle connection.
KEEPALIVE_SECONDS = 4

#: Makes the socket that is then connected to the given address.
Dialer = Callable[[aiohttp.AddrInfoType], socket.socket]


def system_dialer(target: aiohttp.AddrInfoType) -> socket.socket:
    return socket.socket(*target[:3])


def connector(reach: Reach, resolver: AbstractResolver, dialer: Dialer) -> aiohttp.TCPConnector:
    def checked_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        # The guard proper: this is the very address that is dialled, so no later lookup can differ.
        if not reach.allows(str(target[4][0])):
            raise Denied
        return dialer(target)

    return aiohttp.TCPConnector(
        limit=0,
        resolver=_WithinReach(reach, resolver),
        socket_factory=checked_socket,
        keepalive_timeout=KEEPALIVE_SECONDS,
    )


async def dial(
    host: str, port: int, reach: Reach, resolver: AbstractResolver, dialer: Dialer, seconds: float
) -> socket.socket:
    """Looks the name up once, and tries each of the addresses that passed, for `seconds`."""
    if address := literal(host):
        if not reach.allows(host):
            raise Denied
        addresses = [str(address)]
    else:
        found = await _WithinReach(reach, resolver).resolve(host, port, socket.AF_UNSPEC)
        addresses = [result["host"] for result in found]
    for each in addresses:
        family = socket.AF_INET6 if ":" in each else socket.AF_INET
        with suppress(OSError), ExitStack() as closing:
            connection = closing.enter_context(dialer((family, socket.SOCK_STREAM, 0, "", (each, port))))
            connection.setblocking(False)
            async with asyncio.timeout(seconds):
                await asyncio.get_running_loop().sock_connect(connection, (each, port))
            closing.pop_all()
            return connection
    raise ConnectionError


class _WithinReach(AbstractResolver):
    """A name with several addresses works if one of them is allowed, whatever their order."""

    def __init__(self, reach: Reach, resolver: AbstractResolver) -> None:
        self._reach = reach
        self._resolver = resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await self._resolver.resolve(host, port, family)
        if allowed := [result for result in found if self._reach.allows(result["host"])]:
            return allowed
        raise Denied

    async def close(self) -> None:
        """The resolver inside is shared by every reach."""
