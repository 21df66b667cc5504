"""A real `tallygate` process, with a home, a config file and a clean environment of its own."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import httpx2

from tallygate import alerts, audit
from tallygate.app.installation import Installation
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import COMMAND_LINE
from tallygate.identity import Grant, tenants
from tallygate.store import Home
from tests.support import warm

TALLYGATE = str(Path(sys.executable).with_name("tallygate"))
#: A fork would not show what these do with their pipes, or with the environment that they were born with.
_COLD_COMMANDS = {"bridge", "demo", "exec"}
#: Variables that Python or a library reads once, as it starts.
_COLD_VARIABLES = ("PYTHON", "LANG", "LC_", "TZ", "SSL_", "LD_")
#: For an HTTP client of loopback servers, which would otherwise load every root certificate.
PLAIN_HTTP = {"trust_env": False, "verify": False}


class Gateway:
    """Starting one takes a second or two: use `shared_gateway` if it will do, with a new tenant per test.

    Under pytest its processes are started by `warm`, and otherwise not, unless `cold` says.
    """

    def __init__(self, folder, config=None, *, database_url=None, env=None, cold=None):
        self.folder = folder
        self._cold = "PYTEST_VERSION" not in os.environ if cold is None else cold
        self.home = folder / "home"
        self.database_url = database_url
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "TALLYGATE_HOME": str(self.home),
            **(env or {}),
        }
        if database_url:
            self.env["TALLYGATE_DATABASE_URL"] = database_url
        self.process = None
        if config is not None:
            self.write_config(config)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stop()
        if "installation" in vars(self):
            self.installation.database.close()

    def write_config(self, config):
        text = config if isinstance(config, str) else json.dumps(config, indent=1)
        (self.folder / "tallygate.yaml").write_text(text)

    def start(self, *, workers=1, port=0):
        command = [TALLYGATE, "serve", "--json", "--port", str(port), "--workers", str(workers)]
        launch = (
            warm.Process
            if self._forks("serve", self.env)
            else partial(subprocess.Popen, start_new_session=True)
        )
        reading, writing = os.pipe()
        with (
            Path(os.devnull).open() as nothing,
            os.fdopen(writing, "w") as stdout,
            (self.folder / "log").open("ab") as log,
        ):
            self.process = launch(
                command, cwd=self.folder, env=self.env, stdin=nothing, stdout=stdout, stderr=log
            )
        with os.fdopen(reading) as output:
            self.started = json.loads(output.readline() or "{}")
        assert "url" in self.started, self.log()
        self.url = self.started["url"]
        self.http = httpx2.Client(base_url=self.url, timeout=60, **PLAIN_HTTP)
        try:
            self.http.get("/readyz").raise_for_status()
        except httpx2.HTTPError as error:
            raise AssertionError(self.log()) from error
        return self

    def stop(self):
        if self.process:
            # A first start that failed has left a process, and no client.
            if hasattr(self, "http"):
                self.http.close()
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
            self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process = None

    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *arguments, env=None, input=""):
        """Runs a command, and returns the finished process whether or not it failed."""
        command, env = [TALLYGATE, *map(str, arguments)], self.env | (env or {})
        if arguments and self._forks(arguments[0], env):
            return warm.run(command, cwd=self.folder, env=env, input=input)
        return subprocess.run(
            command, cwd=self.folder, env=env, input=input, capture_output=True, text=True, check=False
        )

    def _forks(self, name, env):
        special = name in _COLD_COMMANDS or any(variable.startswith(_COLD_VARIABLES) for variable in env)
        return not (self._cold or special)

    def cli(self, *arguments):
        """Runs a command that must succeed, and returns its JSON."""
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def doctor(self, **options):
        """Its checks, by name."""
        done = self.run("doctor", "--json", **options)
        report = json.loads(done.stdout)
        assert done.returncode == (not report["ok"]), done.stderr
        return {check["name"]: check for check in report["checks"]}

    @cached_property
    def installation(self):
        """The same store, opened in the test's process, for set-up that is not what a test is about."""
        return Installation(Home(self.home), self.database_url or f"sqlite:///{self.home / 'tallygate.db'}")

    def tenant(self, name=None, /, **settings):
        name = name or f"team-{uuid.uuid4().hex[:8]}"
        with self.installation.database.transaction(name) as tx:
            tenants.save(tx, self.installation.vault, COMMAND_LINE, TenantSettings(**settings))
        return name

    def new_key(self, tenant, *scopes, **grant):
        with self.installation.database.transaction(tenant) as tx:
            return self.installation.keys.create(
                tx, COMMAND_LINE, Grant(scopes=scopes or ["gateway", "mcp"], **grant)
            )

    def key(self, tenant, *scopes, **grant):
        return self.new_key(tenant, *scopes, **grant).key

    def events(self, tenant, action=None):
        with self.installation.database.connect() as connection:
            events = [json.loads(line) for _, line in audit.export(connection, tenant, limit=10**6)]
        return [event for event in events if action in (None, event["action"])]

    def alert_kinds(self, tenant):
        with self.installation.database.connect() as connection:
            return sorted(alert.kind for alert in alerts.page(connection, tenant))


def bearer(key):
    return {"authorization": f"Bearer {key}"}
