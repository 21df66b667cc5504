"""Names are resolved from a table, and every socket is already connected to the test's own server."""

import socket

from aiohttp.abc import AbstractResolver

from tallygate.egress import Egress

FIRST, SECOND, PRIVATE = "93.184.216.34", "93.184.216.35", "10.0.0.5"


class Connected(socket.socket):
    def connect(self, _address):
        pass


class FakeNetwork(AbstractResolver):
    def __init__(self, port):
        self.port, self.lookups, self.dialled = port, [], []
        self.names = {"a.test": [FIRST], "b.test": [SECOND], "inside.test": [PRIVATE]}
        self.egress = Egress(self, self.dial)

    async def resolve(self, host, port=0, family=0):
        self.lookups.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        common = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [{"host": address, **common} for address in self.names[host]]

    async def close(self):
        pass

    def dial(self, target):
        self.dialled.append(target[4][0])
        return Connected(fileno=socket.create_connection(("127.0.0.1", self.port)).detach())
