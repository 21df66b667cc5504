"""Settings for the sandbox. Profiles are the operator's alone, since they name this machine's files."""

import re
from functools import cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, IPvAnyNetwork, model_validator

from tallygate.config.fields import Clamd, Name, Seconds, Section, mistake
from tallygate.config.manifests import Filesystem
from tallygate.core.errors import NotFound, did_you_mean, quoted
from tallygate.core.labels import DataClass

DEFAULT = "default"
DOMAIN = re.compile(r"(\*\.)?([a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?")

_TEXT_TYPES = ("txt", "md", "csv", "tsv", "json", "jsonl", "log", "xml", "yaml", "yml")
_OUTPUT_TYPES = (*_TEXT_TYPES, "png", "jpg", "jpeg", "gif", "webp", "pdf")


def _domain(value: str) -> str:
    if not DOMAIN.fullmatch(value.lower()):
        raise mistake(
            "this is not a domain", hint="write it like example.com, *.example.com or example.com:8443"
        )
    return value


Domain = Annotated[str, AfterValidator(_domain)]
Megabytes = Annotated[int, Field(ge=1, le=2**20)]
_Word = Annotated[str, Field(pattern=r"^[\w/][\w./:@+-]*$")]


class Outputs(Section):
    """Which files may come out of a workspace."""

    types: list[str] = Field(default_factory=lambda: list(_OUTPUT_TYPES))
    """Their endings. The content must fit the ending."""
    max_files: int = Field(default=100, ge=0, le=10_000)
    """How many."""
    max_mb: Megabytes = 25
    """Their size together, in MiB."""
    personal_data: Literal["withhold", "flag"] = "withhold"
    """What happens to a file with personal data in it. One with a secret is always withheld."""


class Container(Section):
    """Runs the code in a container, for a runtime that isolates better than the host's kernel can."""

    engine: Literal["podman", "docker"] = "podman"
    """The program that starts it."""
    image: _Word
    """An image that is already pulled, best named by its digest."""
    runtime: _Word | None = None
    """The OCI runtime, such as `runsc` (gVisor) or `kata`. Default: the engine's."""


class Profile(Section):
    """What sandboxed code may use. Its paths and domains are added to an artifact's own permissions."""

    timeout: Seconds = 60
    """How long a command may take, in seconds. Servers and agents have no such limit."""
    cpu_seconds: int = Field(default=60, ge=1, le=10**6)
    """The CPU time of a command's processes together. Servers and agents have no such limit."""
    memory_mb: Megabytes = 1024
    """The memory of all its processes together, in MiB."""
    processes: int = Field(default=128, ge=4, le=100_000)
    """Processes and threads at once."""
    disk_mb: Megabytes = 256
    """The size of the workspace, of the temporary folder, and of any one file that it writes, in MiB."""
    output_mb: Megabytes = 16
    """What a command may print before it is stopped, in MiB."""
    filesystem: Filesystem = Field(default_factory=Filesystem)
    """This machine's files that it sees, by their full paths."""
    env: dict[str, str] = Field(default_factory=dict)
    """Environment variables. It gets none of the gateway's."""
    network: list[Domain] = Field(default_factory=list)
    """Domains that it may reach through the proxy. Without `:PORT`, on ports 80 and 443."""
    allow_networks: list[IPvAnyNetwork] = Field(default_factory=list)
    """Private networks that those domains may be on."""
    download_mb: Megabytes = 256
    """The most that one reply or one tunnel may bring in, in MiB."""
    download_types: list[str] = Field(default_factory=lambda: ["*"])
    """Media types, such as `text/*`, that a reply may have. They cannot be seen inside a tunnel."""
    outputs: Outputs = Field(default_factory=Outputs)
    """The files that come out."""
    container: Container | None = None
    """Use Podman or Docker in place of bubblewrap."""
    tenants: list[str] = Field(default_factory=list)
    """Tenants that may choose it, with `*` as a wildcard. Every tenant may use `default`."""

    @property
    def reaches_out(self) -> bool:
        return bool(self.network or self.filesystem.write)

    @model_validator(mode="after")
    def _can_be_set_up(self) -> Self:
        for use, paths in self.filesystem:
            for index, path in enumerate(paths):
                if not path.startswith(("/", "~/")):
                    raise mistake("this is not a full path", "filesystem", use, index)
        if self.container and self.network:
            raise mistake("a container has no network", "network", hint="leave out one of the two")
        return self


_BUILT_IN = {
    DEFAULT: {},
    "large": {"memory_mb": 8192, "processes": 2048, "disk_mb": 2048, "timeout": 600, "cpu_seconds": 1200},
}


@cache
def _built_in(name: str) -> Profile:
    return Profile.model_validate(_BUILT_IN[name])


class Servers(Section):
    """How MCP servers with a `command` are confined."""

    profile: Name = "large"
    """The profile of those that have permissions."""
    require: bool = False
    """Start none outside the sandbox: not one without permissions, and not where there is no sandbox."""


class BrowserPrograms(Section):
    """What a tenant's `browser` runs. Each program is a name on the PATH, or a full path."""

    server: str = "playwright-mcp"
    """The program of the package `@playwright/mcp`."""
    chromium: str = "chromium"
    """The browser."""
    profile: Name = "large"
    """Its limits. The profile's own domains and folders are not used."""


class Sandbox(Section):
    """Where foreign code runs."""

    profiles: dict[Name, Profile] = Field(default_factory=dict)
    """By name. `default` and `large`, which fits a browser or a coding agent, exist unless replaced here."""
    clamd: Clamd | None = None
    """ClamAV's socket path, or HOST:PORT. Each file that comes out is scanned, and withheld if that fails."""
    servers: Servers = Field(default_factory=Servers)
    """MCP servers with a `command`."""
    browser: BrowserPrograms = Field(default_factory=BrowserPrograms)
    """The browser's programs."""

    def profile(self, name: str) -> Profile:
        if name in self.profiles:
            return self.profiles[name]
        if name not in _BUILT_IN:
            hint = did_you_mean(name, _BUILT_IN) or "the operator declares them under sandbox.profiles"
            raise NotFound(f"there is no sandbox profile {quoted(name)}", code="unknown_profile", hint=hint)
        return _built_in(name)


class RunCode(Section):
    """How a model's code is run."""

    profile: Name = DEFAULT
    """A sandbox profile that the operator has opened to this tenant."""
    clearance: DataClass = DataClass.INTERNAL
    """The most closely held data that a run may have read, for its code to use the profile's network."""
    approval: Literal["auto", "confirm", "human", "never"] = "auto"
    """As in a contract, for a profile with network or writable folders. Other code needs none."""
