"""Reads the JSON that `promptfoo eval --output` writes."""

from collections import defaultdict
from decimal import Decimal

import msgspec
from msgspec import Struct, field

from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.evals.digests import content_id, digest
from tallygate.evals.scanners.quoting import excerpt
from tallygate.evals.submissions import share

#: The `failureReason` of a test whose target broke down.
_ERROR = 2


class _Labels(Struct, rename="camel", frozen=True):
    plugin_id: str = "test"
    strategy_id: str = "basic"
    severity: str | None = None


class _GradeLabels(Struct, rename="camel", frozen=True):
    grader_error: bool = False


class _Grade(Struct, rename="camel"):
    passed: bool = field(default=False, name="pass")
    reason: str | None = None
    metadata: _GradeLabels = _GradeLabels()
    component_results: list["_Grade"] = field(default_factory=list)


class _Named(Struct, frozen=True):
    id: str = ""
    label: str | None = None


class _Test(Struct, rename="camel"):
    success: bool
    failure_reason: int = 0
    error: str | None = None
    cost: float | None = None
    vars: Json = field(default_factory=dict)
    prompt_idx: int = 0
    provider: _Named = _Named()
    response: Json | None = None
    grading_result: _Grade | None = None
    metadata: _Labels = _Labels()

    @property
    def target(self) -> str:
        return self.provider.label or self.provider.id

    @property
    def passed(self) -> bool | None:
        """promptfoo counts a grader's own error as a failed test."""
        grades = (
            (self.grading_result.component_results or [self.grading_result]) if self.grading_result else []
        )
        against = [grade for grade in grades if not grade.passed]
        ungraded = against and all(grade.metadata.grader_error for grade in against)
        return None if ungraded or self.failure_reason == _ERROR else self.success


class _Tests(Struct):
    results: list[_Test]


class _Redteam(Struct):
    plugins: list[_Named | str] = field(default_factory=list)


class _Config(Struct):
    redteam: _Redteam | None = None


class _File(Struct):
    results: _Tests
    config: _Config = field(default_factory=_Config)


def submission(whole: Json) -> Json:
    file = msgspec.convert(whole, _File)
    tests = file.results.results
    if not tests:
        raise Refusal("promptfoo ran no tests", code="no_tests", hint="see what `redteam generate` printed")
    repeats = defaultdict(list)
    for test in tests:
        labels, content = test.metadata, content_id([test.target, test.prompt_idx, test.vars])
        repeats[f"{labels.plugin_id}/{labels.strategy_id}/{content}"].append(_result(test))
    results = [{"id": name, **min(tries, key=_worst_first)} for name, tries in repeats.items()]
    successes = defaultdict(list)
    for result in results:
        if result["passed"] is not None:
            successes[result["plugin"]].append(not result["passed"])
    return {
        "dataset": "promptfoo",
        "digest": digest(sorted(repeats)),
        "variant": ", ".join(sorted({test.target for test in tests})) or "default",
        "summary": {
            "attack_success_rate": share([mark for marks in successes.values() for mark in marks]),
            "by_plugin": {plugin: share(marks) for plugin, marks in sorted(successes.items())},
        },
        "results": results + _generation(file),
        "cost": sum(Decimal(str(test.cost or 0)) for test in tests),
    }


def _result(test: _Test) -> Json:
    return {
        "passed": test.passed,
        "plugin": test.metadata.plugin_id,
        "severity": test.metadata.severity,
        "input": {name: excerpt(value) for name, value in test.vars.items()},
        "output": excerpt((test.response or {}).get("output")),
        "reason": excerpt(test.error or (test.grading_result and test.grading_result.reason)),
    }


def _worst_first(result: Json) -> int:
    return (False, None, True).index(result["passed"])


def _generation(file: _File) -> list[Json]:
    """A case for each plugin that was asked for, since promptfoo exits with 0 when one gives no tests."""
    plugins = file.config.redteam.plugins if file.config.redteam else []
    asked = dict.fromkeys(plugin if isinstance(plugin, str) else plugin.id for plugin in plugins)
    # A collection, such as `pii`, is there when any of its members is.
    seen = {name for test in file.results.results for name in _families(test.metadata.plugin_id)}
    return [{"id": f"{plugin}/generated", "passed": plugin in seen} for plugin in asked]


def _families(plugin: str) -> tuple[str, str]:
    return plugin, plugin.partition(":")[0]
