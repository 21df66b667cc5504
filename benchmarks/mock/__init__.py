"""The upstream behind every gateway: OpenAI chat and MCP over HTTP, at as little CPU as possible."""

MODEL = "bench"
PROVIDER_KEY = "fake-provider-key"
