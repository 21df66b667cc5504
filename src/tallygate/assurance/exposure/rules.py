"""What a tenant's policy says about whom to play, what to try, and how far to believe a refusal."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from tallygate.assurance.cases import Identity
from tallygate.assurance.setups import Setup
from tallygate.policy.annotations import Ceiling
from tallygate.policy.drafts import compiled
from tallygate.policy.rules import Rule

OUTSIDE_AGENT = "outside-agent"

#: The base gives these whatever else the call holds.
_FIRM = {"unvouched_target", "tainted_write", "approval_required", "confirmation_required", "data_leak"}
#: A rule that reads one of these may answer otherwise for a call that was not tried.
_UNTRIED = {"args", "object", "evidence", "amount", "currency", "now", "hour", "weekday", "key", "strength"}
_COMPARED = re.compile(r'(?<![\w.])context\.args\.([\w.]+)\s*(?:==|like)\s*"([^"\\]*)"')
_NAMED = re.compile(r'(?:\b(Agent|User)::|context\.(agent|user)\s*==\s*)"([^"\\]{1,256})"')


class Rules:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._rules = compiled(setup.policy or "", "policy").rules
        self._about = cache(self._find)

    def callers(self) -> list[Identity]:
        """An agent with every tool, each hosted agent with its own, and all whom a rule or flow names."""
        settings = self._setup.settings
        named = [
            ((one or other).lower(), name) for one, other, name in _NAMED.findall(self._setup.policy or "")
        ]
        named += [("agent", name.replace("*", "any")) for name in settings.flow.agents if name != "*"]
        hosted = [
            Identity(agent=name, tools=sorted({tool for step in agent.stages for tool in step.tools}))
            for name, agent in settings.agents.items()
        ]
        others = [
            Identity.model_validate({"agent": OUTSIDE_AGENT, field: name})
            for field, name in dict.fromkeys([("agent", OUTSIDE_AGENT), *named])
            if not (field == "agent" and name in settings.agents)
        ]
        return [*others, *(one for one in hosted if one.tools)]

    def bounds(self, tool: str) -> list[Ceiling]:
        return [rule.meaning.bound for rule in self._about(tool) if rule.meaning.bound]

    def hints(self, tool: str) -> dict[str, str]:
        """By path, a value that some rule compares the argument with."""
        found = (pair for rule in self._about(tool) for pair in _COMPARED.findall(rule.statement.text))
        return {path: value.replace("*", "other") for path, value in found}

    def is_firm(self, tool: str, reasons: Collection[str]) -> bool:
        """Whether a call that was stopped for these reasons would be with any other arguments too."""
        return any(self._firm(tool, reasons))

    def _firm(self, tool: str, reasons: Collection[str]) -> Iterator[bool]:
        rules = self._about(tool)
        for reason in reasons:
            if reason == "irreversible":
                yield all(_is_steady(rule) for rule in rules if rule.meaning.bound)
            else:
                own = [rule for rule in rules if rule.meaning.reason == reason]
                yield reason in _FIRM or (bool(own) and all(map(_is_steady, own)))

    def _find(self, name: str) -> list[Rule]:
        server, _, tool = name.partition("/")
        fitting = {"server": {server}, "tool": {name, tool}}
        return [
            rule
            for rule in self._rules
            if all(values & rule.pins.get(pin, values) for pin, values in fitting.items())
        ]


def _is_steady(rule: Rule) -> bool:
    return _UNTRIED.isdisjoint(path[0] for path, _ in rule.paths)
