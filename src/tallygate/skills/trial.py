"""The sandbox tests of a skill's review. Whatever it asks for, its code gets no network, file or secret."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tallygate import sandbox
from tallygate.config.manifests import Filesystem, Permissions
from tallygate.config.sandbox import DEFAULT, Profile, Sandbox
from tallygate.config.skills import SkillTest, SkillTests
from tallygate.core.errors import Forbidden, Refusal, quoted
from tallygate.core.findings import Finding, Severity
from tallygate.sandbox import INPUTS, Finished, Noting, Witness
from tallygate.skills import attempts, scripts
from tallygate.skills.jobs import job_for
from tallygate.skills.loading import Bundle

TESTS = "tallygate.tests.yaml"
START_SECONDS = 3
TEST_SECONDS = 20
#: No further run begins after this.
MAX_SECONDS = 60

_OUTPUT_MB = 1
_NO_PROGRAM = 127
_MISSING = ("ModuleNotFoundError", "MODULE_NOT_FOUND", "LoadError", "Can't locate ")
_HOOK = "trial/sitecustomize.py"
#: The proxy is what reports each host, and a sandbox gets one only if some domain is allowed.
#: `_Refusing` turns away this one too.
_PROXIED = Permissions(network=["nowhere.invalid"])


class _Refusing(Witness):
    async def admit(self, host: str, rule: str) -> None:
        raise Forbidden("a trial has no network", code="domain_denied")


async def findings(bundle: Bundle, profile: Profile) -> list[Finding]:
    """Of `profile`, only the limits and the container are used."""
    names, tests = scripts.among(bundle.files), _tests(bundle)
    if not names:
        return []
    bare = {
        "network": [],
        "allow_networks": [],
        "filesystem": Filesystem(),
        "env": {},
        "output_mb": _OUTPUT_MB,
    }
    settings = Sandbox(profiles={DEFAULT: profile.model_copy(update=bare)})
    if why := await sandbox.why_unavailable(settings):
        message = f"its scripts were not tried, since this machine has no sandbox: {why.message}"
        return [
            Finding("sandbox_unavailable", Severity.REVIEW if tests else Severity.NOTE, "scripts", message)
        ]
    trial = _Trial(bundle, settings, bundle.manifest().permissions or Permissions())
    until = time.monotonic() + MAX_SECONDS
    late = f"the trial's {MAX_SECONDS} s were over before its turn"
    for number, test in enumerate(tests, 1):
        if time.monotonic() < until:
            await trial.test(number, test)
        else:
            trial.found.append(Finding("test_failed", Severity.BLOCK, TESTS, f"test {number}: {late}"))
    for name in names:
        if time.monotonic() < until:
            await trial.start(name)
        else:
            trial.found.append(Finding("not_tried", Severity.REVIEW, name, late))
    return trial.found


def _tests(bundle: Bundle) -> list[SkillTest]:
    tests = bundle.settings(TESTS, SkillTests).tests if TESTS in bundle.files else []
    if unknown := {test.script for test in tests}.difference(scripts.among(bundle.files)):
        raise Refusal(f"{TESTS} names {quoted(min(unknown))}, which is not one of the skill's scripts")
    return tests


@dataclass(frozen=True)
class _Trial:
    bundle: Bundle
    settings: Sandbox
    asked: Permissions
    found: list[Finding] = field(default_factory=list)

    async def start(self, script: str) -> None:
        if parser := scripts.parser(script):
            parsed = await self._run(SkillTest(script=script), START_SECONDS, parser)
            could_not_tell = parsed.status == _NO_PROGRAM or parsed.limit or _lacks_library(parsed)
            if parsed.status and not could_not_tell:
                return self._say("script_invalid", Severity.REVIEW, script, "it does not parse", parsed)
        # Any status will do, since a script may need arguments.
        done = await self._run(SkillTest(script=script, args=["--help"]), START_SECONDS)
        if done.limit:
            message = f"with --help, it was stopped at the limit on {done.limit}"
            self._say("script_stopped", Severity.NOTE, script, message, done)
        elif done.status == _NO_PROGRAM or _lacks_library(done):
            message = "it needs a program or a library that its trial did not have"
            self._say("dependency_missing", Severity.NOTE, script, message, done)
        return None

    async def test(self, number: int, test: SkillTest) -> None:
        done = await self._run(test, TEST_SECONDS)
        if done.limit:
            fault = f"was stopped at the limit on {done.limit}"
        elif done.status != test.status:
            fault = f"ended with the status {done.status}, and not {test.status}"
        elif test.prints not in done.stdout.decode(errors="replace"):
            fault = f"did not print {quoted(test.prints)}"
        else:
            return
        self._say("test_failed", Severity.BLOCK, TESTS, f"test {number}: {quoted(test.script)} {fault}", done)

    async def _run(self, test: SkillTest, seconds: float, program: Sequence[str] = ()) -> Finished:
        hosts: dict[str, str | None] = {}
        job = job_for(self.bundle.files, test.script, test.args, test.files, program)
        job = replace(
            job,
            command=["sh", "-c", attempts.WRAPPER, "sh", *job.command],
            inputs={**job.inputs, _HOOK: attempts.PYTHON_HOOK},
            env={**job.env, "PYTHONPATH": f"{INPUTS}/{Path(_HOOK).parent}", "PYTHONDONTWRITEBYTECODE": "1"},
            permissions=Permissions() if self.settings.profile(DEFAULT).container else _PROXIED,
            outputs=(),
            timeout=seconds,
            witness=Noting(_Refusing(), hosts),
        )
        done = await sandbox.run(self.settings, job, test.stdin.encode())
        self.found.extend(
            attempts.findings(test.script, done.stderr.decode(errors="replace"), hosts, self.asked)
        )
        return done

    def _say(self, rule: str, severity: Severity, place: str, message: str, done: Finished) -> None:
        said = attempts.excerpt((done.stdout + done.stderr).decode(errors="replace"))
        self.found.append(Finding(rule, severity, place, message, excerpt=said))


def _lacks_library(done: Finished) -> bool:
    return bool(done.status) and any(sign.encode() in done.stderr for sign in _MISSING)
