"""Runs the agent in the foreground, and stands in for it: its signals go in, its exit status comes out."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from tallygate.core import jsonio

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_FORWARDED = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Signals:
    """Passes this process's signals to the agent, and keeps those that come before there is one."""

    def __init__(self) -> None:
        # What `nohup` made this process ignore, the agent ignores too.
        self.forwarded = [number for number in _FORWARDED if signal.getsignal(number) != signal.SIG_IGN]
        self._send: Callable[[int], None] | None = None
        self._early: list[int] = []

    def __enter__(self) -> Self:
        self._before = {number: signal.signal(number, self._forward) for number in self.forwarded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def go_to(self, send: Callable[[int], None]) -> None:
        self._send = send
        for number in self._early:
            send(number)

    def _forward(self, number: int, _frame: object) -> None:
        if self._send is None:
            self._early.append(number)
        elif not (number in _FROM_KEYBOARD and _has_the_terminal()):
            with suppress(ProcessLookupError):
                self._send(number)


def run(command: list[str], variables: dict[str, str], wall: list[str]) -> int:
    """Returns the exit status as a shell would give it. `wall` is a bubblewrap command, or empty."""
    with Signals() as signals:
        if wall:
            child, agent = _start_behind(wall, command, variables, signals.forwarded)
        else:
            child = subprocess.Popen(command, env=variables, close_fds=False)
            agent = child.pid
        signals.go_to(partial(os.kill, agent))
        status = child.wait()
    return status if status >= 0 else 128 - status


def _start_behind(
    wall: list[str], command: list[str], variables: dict[str, str], signals: list[signal.Signals]
) -> tuple[subprocess.Popen[bytes], int]:
    """bubblewrap would die of Ctrl-C and lose the agent's status, so only the agent gets these signals."""
    restore = ["env", f"--default-signal={','.join(number.name for number in signals)}"]
    reading, writing = os.pipe()
    os.set_inheritable(writing, True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        child = subprocess.Popen(
            [*wall, "--info-fd", str(writing), *restore, *command], env=variables, close_fds=False
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(writing)
    with os.fdopen(reading, "rb") as info:
        return child, jsonio.parse_object(info.read(), "bubblewrap's report")["child-pid"]


def _has_the_terminal() -> bool:
    """Then the terminal has already sent the agent the same signal, and it must not get two."""
    for descriptor in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
