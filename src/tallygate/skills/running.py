"""Runs a skill's scripts in the sandbox."""

import os
from dataclasses import dataclass, replace

from tallygate.config.sandbox import Sandbox
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.sandbox.run_code import CodeRunner
from tallygate.skills import grants
from tallygate.skills.definitions import SERVER
from tallygate.skills.jobs import job_for
from tallygate.skills.shelf import Shelf, path_among, runner_of


@dataclass(frozen=True)
class Runner:
    shelf: Shelf
    code: CodeRunner

    async def run(
        self, tool: str, settings: Sandbox, team: TenantSettings, caller: Caller, arguments: Json
    ) -> Json:
        """`tool` is the one that the call was judged as."""
        name, rules = arguments["skill"], team.skills
        version, bundle = await self.shelf.open(caller, name)
        script = path_among(version.content["scripts"], arguments["script"], "script")
        if tool != (needed := runner_of(version)):
            raise Forbidden(f"the scripts of {quoted(name)} are run with {needed!r}", code="wrong_tool")
        permissions, profile = grants.granted(version, settings.profile(rules.profile))
        job = replace(
            job_for(bundle.files, script, arguments.get("args", ()), arguments.get("files", {})),
            permissions=permissions,
            secrets={variable: _secret(variable) for variable in permissions.secrets},
        )
        narrowed = settings.model_copy(update={"profiles": {rules.profile: profile}})
        stdin = arguments.get("stdin", "").encode()
        with self.shelf.watch(caller, name, version):
            result = await self.code.carry_out(narrowed, team, rules, caller, job, f"{SERVER}/{name}", stdin)
        await self.shelf.releases.count_use(caller, name, version, failed=result["status"] != 0)
        for stream in ("stdout", "stderr"):
            for value in job.secrets.values():
                result[stream] = result[stream].replace(value, "***")
        return result


def _secret(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise Refusal(
        f"the skill needs {quoted(name)}, which the gateway's environment lacks", code="secret_missing"
    )
