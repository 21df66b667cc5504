"""Runs the workers under uvicorn."""

import multiprocessing
import os
import resource
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from tallygate.app.corking import CorkedProtocol
from tallygate.app.installation import Installation
from tallygate.core.errors import Refusal
from tallygate.core.garbage import collect_seldom, settle
from tallygate.store import Home
from tallygate.telemetry import logs

#: How long calls in progress get to finish after SIGTERM.
DRAIN_SECONDS = 30
_BACKLOG = 4096
_OPEN_FILES = 65_536
#: libuv accepts one connection from a handle in each round of its loop, and a busy worker's rounds are long.
_LISTENING_HANDLES = 16
#: How long a connection that is open when the port closes may still bring a request.
_LAST_CALL_SECONDS = 0.5


class _Protocol(CorkedProtocol):
    def shutdown(self) -> None:
        """A request may be on its way, and a load balancer does not send a POST twice."""
        self.retire(within=0)
        self.loop.call_later(_LAST_CALL_SECONDS, super().shutdown)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The listening socket and its URL."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"cannot listen on {host}:{port}: {cause}", hint="see --host and --port") from None
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run(
    listener: socket.socket, url: str, workers: int, log_format: logs.Format, *, log_all: bool, delay: int
) -> None:
    """After SIGTERM, `/readyz` fails for `delay` seconds while new calls are still taken."""
    _allow_open_files()
    handles = [listener, *(listener.dup() for _ in range(_LISTENING_HANDLES - 1))]
    if workers == 1:
        uvicorn.Server(_config(partial(_application, url, None, log_all), 1, log_format, delay)).run(handles)
        return
    with TemporaryDirectory(dir=Home.find().folder("metrics"), ignore_cleanup_errors=True) as shared:
        application = partial(_application, url, Path(shared), log_all)
        Multiprocess(_config(application, workers, log_format, delay), sockets=handles).run()


def _allow_open_files() -> None:
    """The usual soft limit, 1,024, is enough for 500 streams."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    # macOS has a ceiling of its own, below the hard limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _config(
    application: Callable[[], ASGIApp], workers: int, log_format: logs.Format, delay: int
) -> uvicorn.Config:
    return uvicorn.Config(
        application,
        factory=True,
        workers=workers,
        loop="uvloop",
        http=_Protocol,
        ws="none",
        lifespan="on",
        log_config=logs.configuration(log_format),
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        # A request must not begin with the tenant of the one before it on its connection.
        reset_contextvars=True,
        # Longer than a load balancer keeps an idle connection, so that it is never the one surprised.
        timeout_keep_alive=75,
        timeout_lame_duck=delay,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=30,
    )


def _application(url: str, shared: Path | None, log_all: bool) -> ASGIApp:
    collect_seldom()
    from tallygate.app import telemetry
    from tallygate.app.asgi import build

    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    app = telemetry.around(*build(Installation(), url), shared, log_all=log_all)
    settle()
    return app


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
