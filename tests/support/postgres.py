"""A throw-away PostgreSQL server on loopback, and a new database in it for each gateway."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support import needs
from tests.support.waiting import free_port


class Postgres:
    def __init__(self):
        found = [
            shutil.which("initdb"),
            *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        ]
        initdb = next(filter(None, found), None) or needs.missing("PostgreSQL is not installed")
        self._bin = Path(initdb).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="tallygate-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port = free_port()
        self._run(
            "initdb", "--auth=trust", "--username=tallygate", "--no-sync", "--encoding=UTF8", "--no-locale"
        )
        self.start()

    def start(self):
        # Tests kill gateways, never the machine, so nothing has to reach the disk.
        settings = "-c max_connections=200 -c fsync=off -c full_page_writes=off -c autovacuum=off"
        options = f"-p {self._port} -k '' -h 127.0.0.1 {settings}"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def remove(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")
        shutil.rmtree(self._folder)

    def new_database(self):
        server, name = f"postgresql://tallygate@127.0.0.1:{self._port}", f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._bin / program, "--pgdata", self._folder / "data", *arguments],
            user=self._user,
            cwd=self._folder,
            env={},
            check=True,
            stdout=subprocess.DEVNULL,
        )
