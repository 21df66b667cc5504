"""Runs the workers under uvicorn."""

import gc
import multiprocessing
import os
import signal
import socket
import threading
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from tallygate.app.corking import CorkedProtocol
from tallygate.app.installation import Installation
from tallygate.core.errors import Refusal
from tallygate.core.garbage import collect_seldom

#: How long calls in progress get to finish after SIGTERM.
DRAIN_SECONDS = 30
_BACKLOG = 4096

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"level": "WARNING", "handlers": ["stderr"]},
    "loggers": {"tallygate": {"level": "INFO"}},
}


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The listening socket and its URL."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Refusal(f"cannot listen on {host}:{port}: {cause}", hint="see --host and --port") from None
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def run(listener: socket.socket, url: str, workers: int) -> None:
    config = uvicorn.Config(
        partial(_application, url),
        factory=True,
        workers=workers,
        loop="uvloop",
        http=CorkedProtocol,
        ws="none",
        lifespan="on",
        log_config=LOGGING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        # Longer than a load balancer keeps an idle connection, so that it is never the one surprised.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=30,
    )
    if workers == 1:
        uvicorn.Server(config).run([listener])
    else:
        Multiprocess(config, sockets=[listener]).run()


def _application(url: str) -> ASGIApp:
    collect_seldom()
    from tallygate.app.asgi import build

    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_stop_after, args=[supervisor], daemon=True).start()
    _, app = build(Installation(), url)
    gc.freeze()
    return app


def _stop_after(supervisor: multiprocessing.process.BaseProcess) -> None:
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)
