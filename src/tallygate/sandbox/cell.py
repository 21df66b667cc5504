"""What the two kinds of sandbox have in common."""

import select
import shutil
import socket
import subprocess
from typing import NamedTuple, Protocol

from tallygate.sandbox.job import Limit, NoSandbox


class Streams(NamedTuple):
    """As for `subprocess.Popen`."""

    stdin: int | None = subprocess.PIPE
    stdout: int | None = subprocess.PIPE
    stderr: int | None = subprocess.PIPE


#: The caller's own streams, and its terminal with them.
ATTACHED = Streams(None, None, None)


class Cell(Protocol):
    """A command that is running in a sandbox."""

    child: subprocess.Popen[bytes]
    #: A descriptor of the workspace, which can still be read after the end.
    workspace: int
    listeners: dict[int, socket.socket]

    def exceeded(self) -> Limit | None: ...

    def send_signal(self, number: int) -> None: ...

    def end(self) -> None:
        """Returns when none of its processes is left."""


def required(program: str, package: str) -> str:
    if path := shutil.which(program):
        return path
    raise NoSandbox(f"{package} is not installed", hint=f"install it, so that {program} is on the PATH")


def readable(descriptors: list[int], seconds: float | None) -> list[int]:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(None if seconds is None else seconds * 1000)]
