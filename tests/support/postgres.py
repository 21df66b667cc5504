"""A throw-away PostgreSQL server on loopback, and a new database in it for each gateway."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing
from functools import cached_property
from pathlib import Path

import psycopg

from tallygate.store import Database, Home
from tallygate.store.migrate import migrate
from tallygate.store.schema import every_table
from tests.support import needs
from tests.support.waiting import free_port


def execute(url, *statements):
    """Returns the rows of the last one, if it has any."""
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


class Postgres:
    def __init__(self, within=None, env=None):
        self._env = env or {}
        found = [
            shutil.which("initdb"),
            *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        ]
        initdb = next(filter(None, found), None) or needs.missing("PostgreSQL is not installed")
        self._bin = Path(initdb).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="tallygate-postgres-", dir=within))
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

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    @property
    def pid(self):
        """None while it is not running."""
        file = self._folder / "data" / "postmaster.pid"
        return int(file.read_text().partition("\n")[0]) if file.exists() else None

    def remove(self):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def new_database(self):
        """Migrated, for an owner whom row-level security binds, so that tests run under the policies."""
        return self._create("tester", self._template)

    def empty_database(self):
        """For the superuser."""
        return self._create("tallygate", "template0")

    @cached_property
    def _template(self):
        execute(self._url("tallygate", "postgres"), "CREATE ROLE tester LOGIN")
        url = self._create("tester", "template0")
        with closing(Database(url)) as database:
            migrate(database, Home(self._folder))
        execute(url, *(f"ALTER TABLE {table.name} FORCE ROW LEVEL SECURITY" for table in every_table()))
        return url.rpartition("/")[2]

    def _create(self, owner, template):
        name = f"test_{uuid.uuid4().hex}"
        execute(
            self._url("tallygate", "postgres"), f"CREATE DATABASE {name} OWNER {owner} TEMPLATE {template}"
        )
        return self._url(owner, name)

    def _url(self, role, database):
        return f"postgresql://{role}@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._bin / program, "--pgdata", self._folder / "data", *arguments],
            user=self._user,
            cwd=self._folder,
            env=self._env,
            check=True,
            stdout=subprocess.DEVNULL,
        )
