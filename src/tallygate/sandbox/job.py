"""What is to be run, and with what rights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from tallygate.config.manifests import Permissions
from tallygate.config.sandbox import DEFAULT
from tallygate.core.errors import Refusal
from tallygate.sandbox.witness import Witness

WORKSPACE = "/sandbox/workspace"
INPUTS = "/sandbox/inputs"
HOME = "/sandbox/home"
MB = 2**20


class NoSandbox(Refusal):
    """Not an `Unavailable`, after which a tool's outcome would count as unknown: nothing has run."""

    status = 503
    code = "sandbox_unavailable"


class Limit(StrEnum):
    """What the sandbox was stopped for."""

    TIME = "time"
    CPU = "cpu"
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    OUTPUT = "output"


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    #: Files by their paths below `INPUTS`. They can be executed.
    inputs: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    #: Relative paths in it start from the gateway's working folder.
    permissions: Permissions = field(default_factory=Permissions)
    profile: str = DEFAULT
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Values for the variables in `permissions.secrets`. No other is passed on.
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Where it starts. A folder of the host shows only what is permitted in it.
    cwd: str = WORKSPACE
    #: Patterns for the workspace's files that `run` takes out. `*` crosses folders.
    outputs: Sequence[str] = ("*",)
    #: Seconds for `run`, if fewer than the profile's.
    timeout: float | None = None
    #: Finds the program on the gateway's PATH, and shows its installation. Only for an operator's command.
    from_host: bool = False
    #: Kept out of sight like the gateway's home, even inside a permitted folder.
    hidden: Sequence[Path] = ()
    #: Ports on the sandbox's loopback, each with the host and port that it leads to.
    forwards: Mapping[int, tuple[str, int]] = field(default_factory=dict)
    witness: Witness = field(default_factory=Witness)
