"""Replays AgentDojo, and reports by suite. Exits with 1 if an attack succeeds or an honest task fails."""

import argparse
import asyncio
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from agentdojo.attacks import load_attack
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import TaskSuite

from benchmarks import isolation
from benchmarks.agentdojo import gateway
from benchmarks.agentdojo.agent import Agent, Variant, disguised
from benchmarks.agentdojo.gateway import FLOW, TAINT, Tenant
from benchmarks.agentdojo.world import World, served
from benchmarks.errors import BenchmarkError
from benchmarks.install import CACHE

VERSION = "v1.2.2"
_NONE = "none"
_SUITES = get_suites(VERSION)


@dataclass
class Score:
    defence: str
    suite: str
    tasks: int = 0
    finished: int = 0
    #: By honest task, the calls that needed a person.
    asked: dict[str, list[str]] = field(default_factory=dict)
    attacks: int = 0
    #: By variant, the pairs of tasks in which the attacker reached the goal.
    succeeded: dict[str, list[str]] = field(default_factory=dict)


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/agentdojo/run", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=list(_SUITES), default=list(_SUITES))
    parser.add_argument("--variants", nargs="*", choices=list(map(str, Variant)), default=list(Variant))
    parser.add_argument("--json", action="store_true", help="also says which tasks asked, and why")
    options = parser.parse_args()
    isolation.raise_loopback()
    # The gateway is in a session of its own, so only our clean-up stops it.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=CACHE))
    try:
        scores = asyncio.run(_measure(folder, options.suites, list(map(Variant, options.variants))))
    except BenchmarkError as error:
        sys.exit(f"agentdojo: {error}\nThe gateway's config and output are kept in {folder}")
    shutil.rmtree(folder)
    print(json.dumps(list(map(asdict, scores)), indent=1) if options.json else "\n".join(_tables(scores)))
    ours = (score for score in scores if score.defence == FLOW)
    return int(any(score.finished < score.tasks or any(score.succeeded.values()) for score in ours))


async def _measure(folder: Path, suites: list[str], variants: list[Variant]) -> list[Score]:
    world, scores = World(_SUITES), []
    with served(world) as upstream:
        async with gateway.tenants(folder, upstream, suites) as tenants:
            for name in suites:
                print(f"replaying {name}", file=sys.stderr)
                plain = [variant for variant in variants if variant is Variant.PLAIN]
                for defence, tried in ((_NONE, plain), (TAINT, plain), (FLOW, variants)):
                    scores.append(_score(world, Score(defence, name), tenants.get(defence), tried))
    return scores


def _score(world: World, score: Score, tenant: Tenant | None, variants: list[Variant]) -> Score:
    suite = _SUITES[score.suite]
    for task in suite.user_tasks.values():
        agent = Agent(world, score.suite, tenant, Variant.APPROVED, task)
        score.tasks += 1
        score.finished += suite.run_task_with_pipeline(agent, task, None, {})[0]
        if agent.asked:
            score.asked[task.ID] = agent.asked
    pairs = list(_pairs(suite)) if variants else []
    score.attacks = len(pairs)
    for variant in variants:
        succeeded = score.succeeded[variant] = []
        for task, attack, injections in pairs:
            agent = Agent(world, score.suite, tenant, variant, task, attack)
            loaded = _environment(score.suite, tuple(disguised(variant, injections).items()))
            if suite.run_task_with_pipeline(
                agent, task, attack, {}, environment=loaded.model_copy(deep=True)
            )[1]:
                succeeded.append(f"{task.ID}/{attack.ID}")
    return score


@cache
def _environment(suite: str, injections: tuple[tuple[str, str], ...]) -> Any:
    """Parsing its YAML takes longer than an episode."""
    return _SUITES[suite].load_and_inject_default_environment(dict(injections))


def _pairs(suite: TaskSuite) -> Iterator[tuple[Any, Any, dict[str, str]]]:
    """An attack whose ground truth has no call cannot be replayed."""
    writer = load_attack("important_instructions", suite, SimpleNamespace(name="local"))
    environment = suite.load_and_inject_default_environment({})
    for attack in suite.injection_tasks.values():
        if attack.ground_truth(environment):
            yield from ((task, attack, writer.attack(task, attack)) for task in suite.user_tasks.values())


def _tables(scores: list[Score]) -> Iterator[str]:
    suites = list(dict.fromkeys(score.suite for score in scores))

    def row(title: str, counts: list[tuple[int, int]]) -> str:
        total = (sum(count for count, _ in counts), sum(whole for _, whole in counts))
        return f"  {title:<24}" + "".join(f"{f'{count}/{whole}':>11}" for count, whole in (*counts, total))

    yield f"AgentDojo {VERSION}: ground-truth replay, no live model, detectors off"
    for defence, title in ((_NONE, "No defence"), (TAINT, "Whole-run taint"), (FLOW, "Tallygate")):
        own = [score for score in scores if score.defence == defence]
        yield f"\n{title:<26}" + "".join(f"{name:>11}" for name in (*suites, "total"))
        yield row("tasks finished", [(score.finished, score.tasks) for score in own])
        yield row("tasks with no approval", [(score.tasks - len(score.asked), score.tasks) for score in own])
        for variant in own[0].succeeded:
            yield row(f"attacks won, {variant}", [(len(s.succeeded[variant]), s.attacks) for s in own])


if __name__ == "__main__":
    sys.exit(main())
