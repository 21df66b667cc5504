"""Settings for MCP servers."""

from typing import Self

from pydantic import Field, model_validator

from tallygate.config.contracts import Contract
from tallygate.config.credentials import Credential
from tallygate.config.fields import HeaderValue, Name, Seconds, Section, Url, mistake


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
    """Its working folder. Default: the folder of the config file."""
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
        others = ("args", "env", "cwd") if self.url else ("headers", "auth")
        for name in others:
            if getattr(self, name):
                raise mistake(
                    f"this does not apply to a server with a {'url' if self.url else 'command'}", name
                )
        return self


class SharedServer(Server):
    """A server that several tenants get, each with its own process, sessions and review."""

    tenants: list[str]
    """The tenants that get it."""
