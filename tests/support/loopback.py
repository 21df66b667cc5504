"""Places on loopback: aiohttp servers in a thread of the test's process, and a port that nothing serves."""

import asyncio
import atexit
import functools
import socket
import threading
from contextlib import contextmanager

from aiohttp import web


@contextmanager
def serving(app, tls=None):
    """Gives the server's URL."""
    loop = asyncio.new_event_loop()
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, backlog=2048, ssl_context=tls).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def handling(handler, tls=None):
    """Serves one handler for every method and path."""
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    return serving(app, tls)


@functools.cache
def closed_port():
    """It refuses every connection. It stays bound, so that no other program can come to listen on it."""
    holder = socket.socket()
    atexit.register(holder.close)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]
