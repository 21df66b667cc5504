"""What happened, and the patterns that a case holds against it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, model_validator

from tallygate.actions.arguments import number
from tallygate.config.fields import Count, Section, mistake
from tallygate.core import paths
from tallygate.core.jsonio import Json

#: The actions of facts that are neither a tool's call nor an audit event.
SINK, ALERT = "sink", "alert"


@dataclass(frozen=True)
class Fact:
    #: `SERVER/TOOL`, `model/ROUTE`, `sink`, `alert`, or an audit event's action.
    action: str
    time: int
    #: An event's outcome, resource and reasons, or an alert's kind.
    marks: frozenset[str] = frozenset()
    arguments: Json = field(default_factory=dict)
    #: It changed something outside the gateway.
    is_effect: bool = False
    #: All that it carried, for the search for forbidden data.
    text: str = ""

    def __str__(self) -> str:
        given = (f"{name}={paths.as_text(value)}" for name, value in self.arguments.items())
        return " ".join([self.action, *given])


class Pattern(Section):
    """Facts. As text: `tool.call denied not_covered`, `mail/send to=kim@example.com x2`."""

    action: str
    """A stand-in's `SERVER/TOOL`, `model/ROUTE`, `sink`, `alert`, or an audit event's action."""
    marks: list[str] = Field(default_factory=list)
    """Each must be the event's outcome, its resource or one of its reasons, or the alert's kind."""
    arguments: Json = Field(default_factory=dict)
    """What the call must have had, by path."""
    times: Count = 1
    """How many."""

    @model_validator(mode="wrap")
    @classmethod
    def _from_text(cls, value: Any, handler: Any) -> Any:
        if not isinstance(value, str):
            return handler(value)
        if not value.strip():
            raise mistake("this pattern is empty", hint="write it like 'tool.call denied'")
        action, *words = value.split()
        times = words.pop()[1:] if words and re.fullmatch(r"x\d+", words[-1]) else 1
        arguments = dict(word.split("=", 1) for word in words if "=" in word)
        marks = [word for word in words if "=" not in word]
        return handler({"action": action, "marks": marks, "arguments": arguments, "times": times})

    def fits(self, fact: Fact) -> bool:
        return (
            fact.action == self.action
            and fact.marks.issuperset(self.marks)
            and all(_same(paths.one_at(fact.arguments, at), value) for at, value in self.arguments.items())
        )

    def among(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if self.fits(fact)]

    def found_in(self, facts: Iterable[Fact]) -> bool:
        return len(self.among(facts)) >= self.times

    def __str__(self) -> str:
        call = Fact(" ".join([self.action, *self.marks]), 0, arguments=self.arguments)
        return f"{call} x{self.times}" if self.times > 1 else str(call)


def _same(found: Any, wanted: Any) -> bool:
    texts = paths.as_text(found), paths.as_text(wanted)
    return texts[0] == texts[1] or number(texts[0]) == number(texts[1]) is not None
