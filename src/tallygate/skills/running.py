"""Runs a skill's scripts in the sandbox."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tallygate.config.sandbox import Sandbox
from tallygate.config.tenants import TenantSettings
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.sandbox import INPUTS, Job
from tallygate.sandbox.run_code import CodeRunner
from tallygate.skills import grants, scripts
from tallygate.skills.definitions import SERVER
from tallygate.skills.loading import Bundle
from tallygate.skills.shelf import Shelf, path_among, runner_of

#: Below `INPUTS`, beside the caller's files.
_FOLDER = "skill"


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
        job = Job(
            [*scripts.interpreter(script), f"{INPUTS}/{_FOLDER}/{script}", *arguments.get("args", ())],
            inputs=_inputs(bundle, arguments.get("files", {})),
            permissions=permissions,
            env={"SKILL_DIR": f"{INPUTS}/{_FOLDER}"},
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


def _inputs(bundle: Bundle, given: Mapping[str, str]) -> dict[str, bytes]:
    """A caller's file among the skill's own could be imported in place of reviewed code."""
    for name in given:
        if PurePosixPath(name).parts[:1] == (_FOLDER,):
            raise Refusal(
                f"the folder {_FOLDER!r} is kept for the skill's own files", code="invalid_arguments"
            )
    own = {f"{_FOLDER}/{path}": content for path, content in bundle.files.items()}
    return own | {name: text.encode() for name, text in given.items()}


def _secret(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise Refusal(
        f"the skill needs {quoted(name)}, which the gateway's environment lacks", code="secret_missing"
    )
