"""Runs small programs in a real sandbox."""

import uuid

import psutil

from tallygate import sandbox
from tallygate.config.manifests import Permissions
from tallygate.config.sandbox import Sandbox


def settings(clamd=None, **profile):
    return Sandbox(profiles={"default": profile}, clamd=clamd)


async def shell(script, profile=None, *, read=(), write=(), network=(), egress=None, **job):
    files = {"read": [*map(str, read)], "write": [*map(str, write)]}
    granted = Permissions(filesystem=files, network=network)
    job = sandbox.Job(["sh", "-c", script], permissions=granted, **job)
    return await sandbox.run(settings(**profile or {}), job, egress=egress)


async def python(code, profile=None, **more):
    return await shell('exec python3 -S -c "$CODE"', profile, env={"CODE": code}, **more)


def lines(done):
    assert done.status == 0, done
    return done.stdout.decode().splitlines()


class Sleeper:
    """A command whose processes can be told from all others on the machine."""

    def __init__(self):
        self._seconds = f"120.{uuid.uuid4().int % 10**12}"
        self.command = f"sleep {self._seconds}"

    def running(self):
        found = psutil.process_iter(["cmdline"])
        return [process for process in found if process.info["cmdline"] == ["sleep", self._seconds]]
