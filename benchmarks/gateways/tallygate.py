"""Tallygate from this checkout, driven through its public commands, with default settings."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import install
from benchmarks.catalog import TOOLS, Json
from benchmarks.client import Endpoint
from benchmarks.errors import BenchmarkError
from benchmarks.gateways.base import Gateway
from benchmarks.isolation import clean_environment
from benchmarks.mock import MESSAGES_MODEL, MODEL, PROVIDER_KEY
from benchmarks.processes import START_SECONDS, Command

_PROGRAM = Path(sys.executable).with_name("tallygate")
TENANT = "bench"
# The limits are checked on every request as usual, but are too high to refuse one.
_LIMITS = {"monthly_budget": 9_000_000_000, "requests_per_minute": 100_000_000}


class Tallygate(Gateway):
    name = "tallygate"

    @classmethod
    def install(cls) -> None:
        """This copy is only weighed. The one that runs is the checkout's own."""
        install.base_install(cls.name)

    def command(self) -> Command:
        config = self.write_yaml("tallygate.yaml", self._config())
        return [_PROGRAM, "serve", "--config", config, "--port", str(self.port)]

    def environment(self) -> dict[str, str]:
        return {"TALLYGATE_HOME": str(self.folder / "home"), "PROVIDER_KEY": PROVIDER_KEY}

    async def prepare(self) -> None:
        await super().prepare()
        # Serving is what applies the config, and so creates the tenant and its servers.
        async with self.serving():
            created = self._run("key", "create", TENANT, "--scope", "gateway", "--scope", "mcp")
            self._headers = {"Authorization": f"Bearer {json.loads(created)['key']}"}
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(self._approve, [server.name for server in self.servers]))

    def chat_endpoint(self) -> Endpoint:
        return Endpoint(self.port, "/v1/chat/completions", self._headers)

    def mcp_endpoint(self) -> Endpoint:
        path = f"/mcp/{self.servers[0].name}" if len(self.servers) == 1 else "/mcp"
        return Endpoint(self.port, path, self._headers)

    def _config(self) -> Json:
        provider = {"api": "openai", "base_url": f"{self.upstream}/v1", "api_key": "${PROVIDER_KEY}"}
        route = {"provider": "mock", "model": MODEL, "price": {"input": 0.25, "output": 2}}
        contracts = {name: tool.contract for name, tool in TOOLS.items()}
        servers = {
            server.name: {"url": server.url(self.upstream), "tools": contracts} for server in self.servers
        }
        return {
            "providers": {"mock": provider, "messages": provider | {"api": "anthropic"}},
            "models": {MODEL: route, MESSAGES_MODEL: route | {"provider": "messages"}},
            "tenants": {TENANT: _LIMITS | {"servers": servers}},
        }

    def _approve(self, server: str) -> None:
        self._run("server", "approve", f"{TENANT}/{server}", "--yes")

    def _run(self, *arguments: str) -> str:
        done = subprocess.run(
            [_PROGRAM, *arguments, "--json"],
            cwd=self.folder,
            env=clean_environment(self.folder) | self.environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=START_SECONDS,
        )
        if done.returncode != 0:
            output = (done.stderr or done.stdout).strip()[-400:]
            raise BenchmarkError(f"'tallygate {' '.join(arguments)}' failed: {output}")
        return done.stdout
