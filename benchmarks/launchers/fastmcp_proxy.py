"""Runs in FastMCP's environment: fastmcp_proxy.py PORT NAME=URL..."""

import asyncio
import sys
from contextlib import AsyncExitStack

from fastmcp import Client, FastMCP
from fastmcp.server import create_proxy


async def main(port: str, *servers: str) -> None:
    async with AsyncExitStack() as stack:
        proxies = {}
        for server in servers:
            name, _, url = server.partition("=")
            # Given a URL and not a connected client, the proxy opens a session for each call, at ten
            # times the cost.
            proxies[name] = create_proxy(await stack.enter_async_context(Client(url)))
        front = next(iter(proxies.values())) if len(proxies) == 1 else merge(proxies)
        await front.run_http_async(
            show_banner=False, host="127.0.0.1", port=int(port), log_level="warning", json_response=True
        )


def merge(proxies: dict[str, FastMCP]) -> FastMCP:
    hub = FastMCP("hub")
    for name, proxy in proxies.items():
        hub.mount(proxy, namespace=name)
    return hub


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
