"""The other gateways, each with one worker and in its cheapest working set-up."""

from benchmarks import install
from benchmarks.client import Endpoint
from benchmarks.gateways.base import LAUNCHERS, Gateway
from benchmarks.mock import MESSAGES_MODEL, MODEL, PROVIDER_KEY
from benchmarks.processes import LOOPBACK, Command


class Portkey(Gateway):
    """No authentication and no records."""

    name = "portkey"
    # Newer releases of the Hono server break Portkey's streams.
    packages = ("@portkey-ai/gateway@1.15.2", "@hono/node-server@1.13.8")
    # Until Node has optimised the hot code, a request costs up to three times as much.
    warm_up_requests = 4_000

    @classmethod
    def install(cls) -> None:
        install.node_packages(cls.name, cls.packages)

    def command(self) -> Command:
        server = self.installed / "node_modules/@portkey-ai/gateway/build/start-server.js"
        return ["node", "--require", LAUNCHERS / "loopback.cjs", server, f"--port={self.port}", "--headless"]

    def environment(self) -> dict[str, str]:
        return {"NODE_ENV": "production"}

    def chat_endpoint(self) -> Endpoint:
        headers = {
            "Authorization": f"Bearer {PROVIDER_KEY}",
            "x-portkey-provider": "openai",
            "x-portkey-custom-host": f"{self.upstream}/v1",
        }
        return Endpoint(self.port, "/v1/chat/completions", headers)


class TensorZero(Gateway):
    """The Rust gateway inside the Python wheel. No authentication and no records."""

    name = "tensorzero"
    packages = ("tensorzero==2026.6.0",)
    model = f"tensorzero::model_name::{MODEL}"

    def command(self) -> Command:
        config = self.folder / "tensorzero.toml"
        config.write_text(f"""
            [gateway]
            disable_pseudonymous_usage_analytics = true
            observability.enabled = false

            [models.{MODEL}]
            routing = ["mock"]

            [models.{MODEL}.providers.mock]
            type = "openai"
            model_name = "{MODEL}"
            api_base = "{self.upstream}/v1/"
            api_key_location = "env::PROVIDER_KEY"
        """)
        return [self.installed / "bin/python", LAUNCHERS / "tensorzero_gateway.py", config, str(self.port)]

    def environment(self) -> dict[str, str]:
        return {"PROVIDER_KEY": PROVIDER_KEY}

    def chat_endpoint(self) -> Endpoint:
        # The gateway picks its own port. The launcher writes it down before it opens ours.
        return Endpoint(int((self.folder / "port").read_text()), "/openai/v1/chat/completions")


class FastMCP(Gateway):
    """A proxy with one shared session per upstream. No authentication and no records."""

    name = "fastmcp"
    packages = ("fastmcp==4.2.12",)

    def command(self) -> Command:
        servers = [f"{server.name}={server.url(self.upstream)}" for server in self.servers]
        return [self.installed / "bin/python", LAUNCHERS / "fastmcp_proxy.py", str(self.port), *servers]

    def environment(self) -> dict[str, str]:
        return {"FASTMCP_CHECK_FOR_UPDATES": "off"}

    def mcp_endpoint(self) -> Endpoint:
        return Endpoint(self.port, "/mcp")


class LiteLLM(Gateway):
    """A master key and no database."""

    name = "litellm"
    packages = ("litellm[proxy]==1.108.22",)
    key = "sk-fake-master-key-for-the-benchmarks"

    def command(self) -> Command:
        route = {"model": f"openai/{MODEL}", "api_base": f"{self.upstream}/v1", "api_key": PROVIDER_KEY}
        translated = route | {"model": f"anthropic/{MODEL}", "api_base": self.upstream}
        config = {
            "model_list": [
                {"model_name": MODEL, "litellm_params": route},
                {"model_name": MESSAGES_MODEL, "litellm_params": translated},
            ],
            "general_settings": {"master_key": self.key},
            "litellm_settings": {"telemetry": False},
            "mcp_servers": {
                server.name: {"url": server.url(self.upstream), "transport": "http"}
                for server in self.servers
            },
        }
        path = self.write_yaml("litellm.yaml", config)
        listen = ["--host", LOOPBACK, "--port", str(self.port), "--num_workers", "1"]
        return [self.installed / "bin/litellm", "--config", path, *listen]

    def environment(self) -> dict[str, str]:
        # LiteLLM downloads each of these at start unless it is told to use its bundled copy.
        bundled = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"
        return {f"LITELLM_LOCAL_{name}": "True" for name in bundled.split()}

    def chat_endpoint(self) -> Endpoint:
        return Endpoint(self.port, "/v1/chat/completions", {"Authorization": f"Bearer {self.key}"})

    def mcp_endpoint(self) -> Endpoint:
        return Endpoint(self.port, "/mcp/", {"Authorization": f"Bearer {self.key}"})

    def tool_name(self, tool: str) -> str:
        return f"{self.servers[0].name}-{tool}"
