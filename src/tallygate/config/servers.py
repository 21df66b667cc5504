"""Settings for MCP servers."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from tallygate.config.contracts import Contract
from tallygate.config.credentials import Credential
from tallygate.config.fields import HeaderValue, Name, Seconds, Section, Url, mistake
from tallygate.config.manifests import Manifest

#: Anything shorter turns up in honest text by chance.
MIN_SECRET_LENGTH = 6
#: A path with spaces in it starts with a folder, and has no option after a space.
_COMMAND_LINE = re.compile(r"[\w.-]+\s|.*\s--?\w")


class Server(Section):
    """An MCP server: either a `url`, or a `command` that speaks over standard input and output."""

    url: Url | None = Field(default=None, repr=False)
    """Its Streamable HTTP endpoint."""
    headers: dict[Name, HeaderValue] = Field(default_factory=dict, repr=False)
    """Sent with every request to `url`. The caller's own headers never are."""
    auth: Credential | None = None
    """How the gateway gets a token for `url`."""
    command: str | None = None
    """The program to start."""
    args: list[str] = Field(default_factory=list, repr=False)
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """Its environment. It inherits none of the gateway's secrets."""
    cwd: str | None = None
    """Its working folder. Default: the folder of the config file; for a shared server, the tenant's own."""
    secrets: list[Annotated[str, Field(min_length=MIN_SECRET_LENGTH)]] = Field(
        default_factory=list, repr=False
    )
    """Further values to redact from whatever it sends back, such as `${DB_NAME}`."""
    not_secrets: list[str] = Field(default_factory=list, repr=False)
    """Values of its settings to leave in what it sends back, though they pass for secrets."""
    manifest: Manifest | None = None
    """Who publishes it, what it may reach and when it expires. A change counts once it is approved."""
    tools: dict[str, Contract] = Field(default_factory=dict)
    """Contracts, by tool name."""
    sampling: str | None = Field(default=None, min_length=1, max_length=256)
    """Lets it ask for completions: from this model route, or with `client` from the calling client."""
    timeout: Seconds = 300
    """How long it may stay silent during a request, in seconds."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise mistake("a server needs exactly one of 'url' and 'command'")
        if _COMMAND_LINE.match(self.command or ""):
            hint = "name only the program here, and put the rest in 'args', like [-y, NAME]"
            raise mistake("this is a whole command line", "command", hint=hint)
        others = ("args", "env", "cwd") if self.url else ("headers", "auth")
        for name in others:
            if getattr(self, name):
                raise mistake(
                    f"this does not apply to a server with a {'url' if self.url else 'command'}", name
                )
        return self
