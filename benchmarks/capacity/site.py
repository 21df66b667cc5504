"""One worker with default settings, its database and the mock, and what can be read off them."""

import asyncio
import re
import resource
import time
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import psutil
from sqlalchemy import func, select

from benchmarks.catalog import TOOLS, Server
from benchmarks.mock import MODEL, PROVIDER_KEY
from benchmarks.processes import ProcessTree
from benchmarks.stage import open_stage
from tallygate.budget.tables import holds
from tests.runtime.shop import declare
from tests.support.gateway import Gateway, bearer
from tests.support.mcp_team import McpTeam
from tests.support.postgres import Postgres, execute

MB = 2**20
UNLIMITED = 100_000_000
#: The soft limit that a shell or a service usually starts with.
USUAL_OPEN_FILES = 1024
_SCRAPE_TOKEN = "a-token-for-the-benchmarks-only"
_SQLITE_BYTES = """SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


class Sample(NamedTuple):
    time: float
    megabytes: float
    handles: int
    threads: int
    holds: int


class Site:
    def __init__(self, folder, gateway, upstream, postgres):
        self.folder, self.gateway, self._upstream = folder, gateway, upstream
        self.worker = psutil.Process(gateway.process.pid)
        self.postgres = postgres and ProcessTree(postgres.pid)

    def tenant(self, **settings):
        """A new one with tools, a hosted agent, and a budget that never runs out."""
        contracts = {name: tool.contract for name, tool in TOOLS.items()}
        server = {"url": Server("bench", len(TOOLS)).url(self._upstream), "tools": contracts}
        team = McpTeam(self.gateway, {"bench": server}, monthly_budget=UNLIMITED, **settings)
        declare(self.gateway, team.name, clerk={"instructions": "Help.", "model": MODEL})
        return team

    def agent_key(self, team):
        return self.gateway.key(team.name, "gateway", "mcp", "runs", users=["*"], agents=["clerk"])

    def admin_key(self, team):
        return self.gateway.key(team.name, "admin", "audit", "runs", "gateway")

    def count(self, table, *conditions):
        with self.gateway.installation.database.connect() as connection:
            return connection.scalar(select(func.count()).select_from(table).where(*conditions))

    def stored_bytes(self):
        if url := self.gateway.database_url:
            return execute(url, "VACUUM", "SELECT pg_database_size(current_database())")[0][0]
        with self.gateway.installation.database.connect() as connection:
            return connection.exec_driver_sql(_SQLITE_BYTES).scalar()

    def commits(self):
        metrics = self.gateway.http.get("/metrics", headers=bearer(_SCRAPE_TOKEN)).raise_for_status().text
        return float(re.search(r"commit_seconds_count (\S+)", metrics)[1])

    def sample(self):
        worker = self.worker
        megabytes = round(worker.memory_info().rss / MB, 1)
        return Sample(time.time(), megabytes, worker.num_fds(), worker.num_threads(), self.count(holds))

    async def watch(self, *crowds, every=0.25):
        """Samples of the worker while the crowds visit, and then each crowd's calls."""
        visits, samples = asyncio.gather(*(crowd.visit(self) for crowd in crowds)), []
        while not visits.done():
            samples.append(self.sample())
            await asyncio.wait([visits], timeout=every)
        return samples, *visits.result()


@asynccontextmanager
async def open_site(folder, database):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    async with AsyncExitStack() as stack:
        upstream = (await stack.enter_async_context(open_stage(folder))).upstream
        postgres = Postgres(folder) if database == "postgresql" else None
        if postgres:
            stack.callback(postgres.remove)
        config = {
            "providers": {"mock": {"api": "openai", "base_url": f"{upstream}/v1", "api_key": PROVIDER_KEY}},
            "models": {MODEL: {"provider": "mock", "model": MODEL, "price": {"input": 0.25, "output": 2}}},
        }
        url, env = postgres and postgres.new_database(), {"TALLYGATE_METRICS_TOKEN": _SCRAPE_TOKEN}
        gateway = stack.enter_context(Gateway(folder, config, database_url=url, env=env))
        resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, most))
        gateway.start()
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        yield Site(folder, gateway, upstream, postgres)
