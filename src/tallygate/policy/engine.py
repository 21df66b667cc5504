"""The base and one tenant's rules, as one pure function from a query to a decision."""

import hashlib
import logging
from collections.abc import Callable
from copy import copy
from functools import cache
from importlib.resources import files
from typing import Self

from msgspec.structs import replace

from tallygate.core import clock
from tallygate.core.decisions import Decision, Verdict
from tallygate.core.errors import Refusal
from tallygate.policy import rules, verdicts, waiving
from tallygate.policy.annotations import Meaning
from tallygate.policy.query import Query
from tallygate.policy.rulebook import Findings, Rulebook
from tallygate.policy.vocabulary import BASE_WORDS, WORDS, Situation

log = logging.getLogger("tallygate")

#: For whoever is shown a decision. The gateway keeps none: it acts at once, and decides again after a wait.
DECISION_LIFETIME = clock.MINUTE
BASE_FILE = "base.cedar"
BASE_TEXT = files(__package__).joinpath(BASE_FILE).read_text()


@cache
def _base() -> Rulebook:
    return Rulebook(rules.read(BASE_TEXT, BASE_FILE, BASE_WORDS), BASE_WORDS)


class Policy:
    def __init__(self, text: str = "", file: str = "policy.cedar") -> None:
        """Raises ConfigError, with the line of each mistake in the tenant's `text`."""
        self.version = hashlib.sha256(f"{BASE_TEXT}\0{text}".encode()).hexdigest()[:16]
        self.rules = rules.read(text, file, WORDS)
        self._base = _base()
        self._own = Rulebook(self.rules, WORDS)
        #: When observe mode ends, or ended.
        self.observed_until = 0

    def observed(self, until: int) -> Self:
        """A copy, since tenants with the same text share one policy."""
        own = copy(self)
        own.observed_until = until
        return own

    def enforce(self, query: Query, now: int) -> Decision:
        """`decide`, less what observe mode waives. Whoever acts on it records `waiving.detail`."""
        decision = self.decide(query, now)
        if now >= self.observed_until or decision.verdict is Verdict.ALLOW or not waiving.applies(query):
            return decision
        milder = self._decide(query, now, waiving.kept)
        return decision if milder.verdict is decision.verdict else replace(milder, waived=decision)

    def decide(self, query: Query, now: int) -> Decision:
        """Never raises. Its obligations are already settled, as far as `settle` can."""
        return self._decide(query, now, lambda rule: rule.meaning)

    def _decide(self, query: Query, now: int, meaning_of: Callable[[rules.Rule], Meaning]) -> Decision:
        allowed = Decision(Verdict.ALLOW, (), self.version, now + DECISION_LIFETIME)
        try:
            findings = self.consult(query, now)
            if findings.failed:
                return verdicts.deny(allowed, ["policy_error"])
            if not findings.matched:
                return allowed
            matched = [meaning_of(rule) for rule in findings.matched]
            return verdicts.settle(verdicts.conclude(allowed, query, matched), query)
        except Refusal as refusal:
            return verdicts.deny(allowed, [refusal.code])
        except Exception as error:  # noqa: BLE001
            # Its message may quote an argument.
            log.error("policy %s could not be evaluated: %s", self.version, type(error).__name__)
            return verdicts.deny(allowed, ["policy_error"])

    def consult(self, query: Query, now: int) -> Findings:
        """The two are evaluated apart: all that a tenant's rule can tell the base is `bounded`."""
        if not self.rules:
            return self._base.consult(Situation(query, now))
        own = self._own.consult(Situation(query, now))
        bounded = any(rule.meaning.bound and rule.meaning.bound.covers(query) for rule in own.matched)
        return self._base.consult(Situation(query, now, bounded)).plus(own)
