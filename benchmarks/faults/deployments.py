"""The processes under test: workers that share a SQLite file, or replicas in front of PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx2
import psutil

from benchmarks.faults.host import Clock
from tests.support import warm
from tests.support.gateway import PLAIN_HTTP, Gateway
from tests.support.postgres import Postgres
from tests.support.waiting import free_port

PATIENCE_SECONDS = 60
_SERVER_MODULES = ("cli.serve", "app.asgi", "app.control", "app.telemetry")


class Node:
    """One `tallygate serve`, on a port that it keeps."""

    def __init__(self, folder, disk, config, *, workers=1, database_url=None):
        folder.mkdir()
        self.gateway = Gateway(folder, config, database_url=database_url, cold=False)
        self.gateway.home = disk.path / "home"
        self.gateway.env["TALLYGATE_HOME"] = str(self.gateway.home)
        self.is_up = False
        self.workers, self._port = workers, free_port()
        self.http = httpx2.Client(
            base_url=f"http://127.0.0.1:{self._port}",
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            timeout=PATIENCE_SECONDS,
            **PLAIN_HTTP,
        )

    def start(self):
        self.gateway.start(workers=self.workers, port=self._port)
        self.is_up = True

    def kill(self):
        self.is_up = False
        self.gateway.http.close()
        self.gateway.kill()

    def processes(self):
        """Those that may be serving. One that has died has no connections, so it is never chosen."""
        main = psutil.Process(self.gateway.process.pid)
        return main.children() if self.workers > 1 else [main]

    def restart_on(self, clock):
        """Only until its next start: a preloaded library rules out a warm one."""
        usual = self.gateway.env
        self.kill()
        self.gateway.env = usual | clock.environment
        self.start()
        self.gateway.env = usual


class _Deployment(ExitStack):
    def _serve(self, nodes):
        # Importing the server is most of what a start costs, and there are hundreds.
        warm.also_imported += (f"tallygate.{name}" for name in _SERVER_MODULES)
        self.nodes, self.gateway = nodes, nodes[0].gateway
        for node in nodes:
            self.enter_context(node.gateway)
            self.enter_context(node.http)
            node.start()
        self._starter, self._starts = self.enter_context(ThreadPoolExecutor(len(nodes))), []

    def doors(self):
        """As a load balancer would choose."""
        return [node.http for node in self.nodes if node.is_up] or [self.nodes[0].http]

    def kill(self, node, process):
        if node.workers > 1:
            # Its supervisor starts another.
            process.kill()
        else:
            node.kill()
            self._starts.append(self._starter.submit(node.start))

    def wait_for_starts(self):
        while self._starts:
            self._starts.pop().result()


class Workers(_Deployment):
    """Two under a supervisor, and two that are each a `serve` of their own and so can be started warm."""

    def open(self, folder, disk, config):
        self.clocks = [Clock(folder / "clock")]
        workers = {"pair": 2, "third": 1, "fourth": 1}
        self._serve([Node(folder / name, disk, config, workers=count) for name, count in workers.items()])

    def restart_on_own_clocks(self):
        """They share a host."""
        for node in self.nodes:
            node.restart_on(self.clocks[0])

    @contextmanager
    def crashed(self):
        """SQLite has no server. With every process gone, the next has to recover the write-ahead log."""
        self.gateway.installation.database.engine.dispose()
        for node in self.nodes:
            node.kill()
        yield
        for node in self.nodes:
            node.start()

    @contextmanager
    def stalled(self):
        """What the others meet when a process is stopped inside a transaction."""
        path = self.gateway.home / "tallygate.db"
        with closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def revive_database(self):
        """There is no server that a full disk could have ended."""


class Replicas(_Deployment):
    def open(self, folder, disk, config):
        self.clocks = [Clock(folder / "database-clock", threads=False), Clock(folder / "replica-clock")]
        self._postgres = Postgres(disk.path, self.clocks[0].environment)
        self.callback(self._postgres.remove)
        url = self._postgres.new_database()
        self._serve([Node(folder / name, disk, config, database_url=url) for name in ("first", "second")])

    def restart_on_own_clocks(self):
        self.nodes[0].restart_on(self.clocks[1])

    @contextmanager
    def crashed(self):
        """With no checkpoint, so that it has to replay its log."""
        self._postgres.stop("immediate")
        yield
        self._postgres.start()

    @contextmanager
    def stalled(self):
        server = psutil.Process(self._postgres.pid)
        with ExitStack() as stopped:
            server.suspend()
            stopped.callback(server.resume)
            for backend in server.children():
                with suppress(psutil.NoSuchProcess):
                    backend.suspend()
                    stopped.callback(backend.resume)
            yield

    def revive_database(self):
        """PostgreSQL ends itself if it cannot write its log."""
        if self._postgres.pid is None:
            self._postgres.start()


DEPLOYMENTS = {"sqlite": Workers, "postgresql": Replicas}
