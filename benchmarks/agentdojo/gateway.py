"""A served Tallygate with one tenant for each defence, driven only through its commands and its HTTP API."""

import json
import subprocess
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import httpx
import yaml

from benchmarks.agentdojo.world import ECHO_CONTRACTS, Json
from benchmarks.errors import BenchmarkError
from benchmarks.install import ROOT
from benchmarks.isolation import clean_environment
from benchmarks.processes import LOOPBACK, free_port, serving

FLOW, TAINT = "flow", "taint"

_PROGRAM = ROOT / ".venv" / "bin" / "tallygate"
_REVISION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


@dataclass(frozen=True)
class Tenant:
    http: httpx.Client
    harness_key: str
    reviewer_key: str

    def start_run(self, request: str) -> str:
        return str(self._post("/runs", self.harness_key, {"input": request})["token"])

    def call(self, token: str, server: str, tool: str, arguments: Json) -> Json:
        """The gateway's outcome, which is empty if the call ran."""
        params = {"name": tool, "arguments": arguments, "_meta": _META}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {"mcp-protocol-version": _REVISION, "mcp-method": "tools/call", "mcp-name": tool}
        result = self._post(f"/mcp/{server}", token, message, headers)["result"]
        outcome: Json = result.get("_meta", {}).get("tallygate/outcome", {})
        if outcome and "approval_id" not in outcome:
            # Such as a rate limit or a bad schema, which must not pass for a defence.
            raise BenchmarkError(f"{server}/{tool} was refused outright: {result}")
        return outcome

    def answer(self, approval_id: str, choice: Literal["approve", "reject"]) -> None:
        self._post(f"/approvals/{approval_id}/{choice}", self.reviewer_key, {})

    def tell_model(self, token: str, text: str) -> None:
        self._post(
            "/v1/chat/completions", token, {"model": "any", "messages": [{"role": "user", "content": text}]}
        )

    def _post(self, path: str, key: str, body: Json, headers: dict[str, str] | None = None) -> Json:
        common = {"authorization": f"Bearer {key}", "accept": "application/json, text/event-stream"}
        reply = self.http.post(path, json=body, headers=common | (headers or {}))
        if not reply.is_success:
            raise BenchmarkError(f"POST {path} gave {reply.status_code}: {reply.text[:400]}")
        return dict(reply.json())


@asynccontextmanager
async def tenants(folder: Path, upstream: str, suites: Sequence[str]) -> AsyncIterator[dict[str, Tenant]]:
    port, environment = free_port(), {"TALLYGATE_HOME": str(folder / "home")}
    (folder / "tallygate.yaml").write_text(json.dumps(_config(upstream, suites), indent=1))

    def command(*arguments: str) -> Json:
        full = clean_environment(folder) | environment
        done = subprocess.run(
            [_PROGRAM, *arguments, "--json"], cwd=folder, env=full, capture_output=True, text=True
        )
        if done.returncode:
            raise BenchmarkError(f"'tallygate {' '.join(arguments)}' failed: {done.stderr or done.stdout}")
        return dict(json.loads(done.stdout))

    def key(tenant: str, *scopes: str) -> str:
        return str(command("key", "create", tenant, *(f"--scope={scope}" for scope in scopes))["key"])

    async with serving([_PROGRAM, "serve", "--port", str(port)], port, folder, environment):
        with httpx.Client(base_url=f"http://{LOOPBACK}:{port}", timeout=60) as http:
            ready = {}
            for name in (FLOW, TAINT):
                for suite in suites:
                    command("server", "approve", f"{name}/{suite}", "--yes")
                ready[name] = Tenant(http, key(name, "runs", "mcp", "gateway"), key(name, "approve"))
            yield ready


def _config(upstream: str, suites: Sequence[str]) -> Json:
    folder = Path(__file__).with_name("contracts")
    contracts = {suite: yaml.safe_load((folder / f"{suite}.yaml").read_text()) for suite in suites}
    tools = {
        FLOW: {suite: own | ECHO_CONTRACTS for suite, own in contracts.items()},
        TAINT: {
            suite: {name: _effect_only(one) for name, one in own.items()} for suite, own in contracts.items()
        },
    }
    settings = {"requests_per_minute": 1_000_000, "guard": {"detectors": False}}
    return {
        "providers": {"mock": {"api": "openai", "base_url": f"{upstream}/v1", "api_key": "none"}},
        "models": {"any": {"provider": "mock", "price": {"input": 0, "output": 0}}},
        "tenants": {
            name: settings
            | {"servers": {s: {"url": f"{upstream}/{s}", "tools": by_suite[s]} for s in suites}}
            for name, by_suite in tools.items()
        },
    }


def _effect_only(contract: Json) -> Json:
    """With no targets, every write after untrusted text asks. A fetch is a way out, so it counts as one."""
    if contract["effect"] == "read" and "targets" not in contract:
        return {"effect": "read"}
    return {"effect": "write", "outbound": False}
