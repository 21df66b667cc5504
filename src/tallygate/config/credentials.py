"""Settings for the credentials that the gateway presents to MCP servers."""

from tallygate.config.fields import Section


class Credential(Section):
    """How the gateway gets a token for a server."""
