"""Serves the mock on the loopback port given as the only argument."""

import asyncio
import sys
from http import HTTPStatus

import uvloop

from benchmarks.mock import chat, mcp, messages
from benchmarks.mock.http import Exchange
from benchmarks.processes import LOOPBACK


def route(exchange: Exchange) -> None:
    if exchange.method != b"POST":
        exchange.reply(status=HTTPStatus.METHOD_NOT_ALLOWED)
    elif exchange.path == b"/v1/chat/completions":
        chat.answer(exchange)
    elif exchange.path == b"/v1/messages":
        messages.answer(exchange)
    elif exchange.path.startswith(b"/mcp/"):
        mcp.answer(exchange)
    else:
        exchange.reply(status=HTTPStatus.NOT_FOUND)


async def serve(port: int) -> None:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Exchange(route), LOOPBACK, port, backlog=1024)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
