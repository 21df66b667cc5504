"""Keeps a throw-away gateway to some loopback ports, whatever it is asked for and its guard allows."""

import socket
from collections.abc import Collection

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from tallygate.egress.client import Egress
from tallygate.egress.connections import system_dialer

LOOPBACK = "127.0.0.1"


def confine(egress: Egress, ports: Collection[int]) -> None:
    def dialer(target: aiohttp.AddrInfoType) -> socket.socket:
        if target[4][0] != LOOPBACK or target[4][1] not in ports:
            raise ConnectionRefusedError("this address is outside the fence")
        return system_dialer(target)

    egress.connect_through(_Resolver(), dialer)


class _Resolver(AbstractResolver):
    """Every name leads to loopback, so no look-up leaves the machine."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host=LOOPBACK, port=port, family=socket.AF_INET, proto=0, flags=0)
        ]

    async def close(self) -> None:
        """It holds nothing."""
