"""The upstream behind every gateway: chat, Messages and MCP over HTTP, at as little CPU as possible."""

MODEL = "bench"
#: Served in the Messages API, so a chat request for it has to be translated.
MESSAGES_MODEL = "bench-messages"
PROVIDER_KEY = "fake-provider-key"
