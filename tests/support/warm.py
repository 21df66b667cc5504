"""Starts `tallygate` by forking an interpreter that has already imported its libraries.

Each command is still a process of its own, with its own environment, streams and exit status, and it imports
the product itself. Only the libraries' imports, most of what a short command costs, are paid once.
"""

import atexit
import functools
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

#: More modules to import only once. They must be named before the first start.
also_imported = []


@functools.cache
def _parent():
    program = Path(__file__).with_name("warm_parent.py")
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", program, str(theirs.fileno()), *also_imported],
            env={},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            pass_fds=[theirs.fileno()],
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


class Process:
    """The part of `Popen` that tests use. It leads a new session."""

    def __init__(self, command, *, cwd, env, stdin, stdout, stderr):
        self.args, self.returncode = command, None
        ours, theirs = socket.socketpair()
        with ours, theirs:
            files = (theirs, stdin, stdout, stderr)
            socket.send_fds(_parent(), [b"."], [file.fileno() for file in files])
            ours.sendall(json.dumps([command, cwd, env], default=os.fspath).encode() + b"\n")
            self._reports = ours.makefile("rb", buffering=0)
        self.pid = int(self._reports.readline())

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._reports], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run(command, *, cwd, env, input):
    scratch = functools.partial(tempfile.TemporaryFile, "w+")
    with scratch() as stdin, scratch() as stdout, scratch() as stderr:
        stdin.write(input)
        stdin.seek(0)
        process = Process(command, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr)
        try:
            status = process.wait()
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())
