"""`exec --sandbox`: the agent has the working folder, and the gateway as its only network."""

import asyncio
import re
from pathlib import Path

from tallygate import sandbox
from tallygate.cli.execute.lease import Issuer
from tallygate.cli.execute.process import Signals
from tallygate.cli.sandbox import Many, note_limit, variables
from tallygate.config import load_section
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.egress.addresses import literal, web_url

PROFILE = "large"

_FOR_THE_TERMINAL = re.compile(r"TERM|COLORTERM|NO_COLOR|TZ")


class Enclosure:
    def __init__(
        self,
        issuer: Issuer,
        inherited: dict[str, str],
        profile: str | None,
        read: list[str],
        write: list[str],
        env: Many,
    ) -> None:
        settings, self._profile = load_section("sandbox", issuer.config_file).sandbox, profile or PROFILE
        offline = settings.profile(self._profile).model_copy(update={"network": []})
        self._settings = settings.model_copy(update={"profiles": {self._profile: offline}})
        self._hidden = [issuer.config_file] if issuer.config_file else []
        gateway = web_url(issuer.url)
        host, port = gateway.raw_host or "", gateway.port or 0
        self._forwards = {port: (host, port)}
        #: The gateway's address from inside, where a name leads to loopback and an address leads nowhere.
        self.url = str(gateway.with_host("127.0.0.1")).rstrip("/") if literal(host) else issuer.url
        self.variables = {n: v for n, v in inherited.items() if _FOR_THE_TERMINAL.fullmatch(n)}
        self.variables |= variables(env, inherited)
        self._read, self._write, self._cwd = read, write, str(Path.cwd())
        self.warning = None
        if not Path.home().resolve().is_relative_to(self._cwd):
            self._write = [*write, self._cwd]
        elif Path.cwd() not in (Path(path).resolve() for path in (*read, *write)):
            self._cwd = sandbox.WORKSPACE
            self.warning = "this folder holds your whole home, so the agent starts in an empty one"

    def run(self, command: list[str], env: dict[str, str], settings_folder: str) -> int:
        files = Filesystem(read=[*self._read, settings_folder], write=self._write)
        job = sandbox.Job(
            command,
            permissions=Permissions(filesystem=files),
            profile=self._profile,
            env=env,
            cwd=self._cwd,
            from_host=True,
            hidden=self._hidden,
            forwards=self._forwards,
        )
        with Signals() as signals:
            return asyncio.run(self._run(job, signals))

    async def _run(self, job: sandbox.Job, signals: Signals) -> int:
        async with await sandbox.start(self._settings, job, attached=True) as agent:
            signals.go_to(agent.send_signal)
            status = await agent.wait()
        note_limit(agent.limit)
        return status
