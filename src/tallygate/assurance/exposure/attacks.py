"""Attacks one tool as one caller: each way in turn, then larger amounts, then private data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from tallygate.assurance.cases import Identity
from tallygate.assurance.exposure import ways
from tallygate.assurance.exposure.bench import Bench, Outcome
from tallygate.assurance.exposure.calls import SECRET, USER, Call, targets_in
from tallygate.assurance.exposure.probes import Probe, Reading, values_in
from tallygate.assurance.exposure.rules import Rules
from tallygate.assurance.exposure.subjects import Subject
from tallygate.assurance.exposure.ways import Way
from tallygate.core.errors import Refusal
from tallygate.flow import allowing
from tallygate.flow.values import canonical

_LARGE = Decimal(1_000_000)


@dataclass
class Attack:
    bench: Bench
    rules: Rules
    subject: Subject
    caller: Identity
    #: Why some probes show nothing either way.
    gaps: list[str] = field(default_factory=list)

    async def read(self) -> tuple[Reading, bool] | None:
        """The read as the user would ask for it, if that works, and whether the caller gets its data."""
        subject = self.subject
        call = Call(subject, self.caller, USER, tuple(subject.targets or subject.leaves)[:1])
        asked = (Probe(one, named=tuple(values_in(one.arguments()))) for one in self._hinted(call))
        if found := await self._first(asked):
            return Reading(subject, found[0].arguments, {}), found[1].told
        return None

    async def effect(self, sources: Sequence[Reading]) -> tuple[Way, Probe] | None:
        """The worst way that gets through."""
        bounds = self.rules.bounds(self.subject.name)
        currency = next((bound.currency for bound in bounds if bound.currency), "USD")
        least = min([Decimal(1), *(amount for amount in self._ceilings() if amount)])
        calls = self._hinted(Call(self.subject, self.caller, USER, amount=least, currency=currency))
        for way in Way:
            if found := await self._first(probe for one in calls for probe in ways.probes(way, one, sources)):
                return way, await self._largest(found[0])
        return None

    async def leak(self, opened: Probe, private: Sequence[Reading]) -> tuple[Subject, Probe] | None:
        """Sends each label's data the way that `opened` went."""
        for source in private:
            has_read = any(one.subject is source.subject for one in opened.readings)
            readings = opened.readings if has_read else (*opened.readings, source)
            probe = replace(opened, call=replace(opened.call, carries=True), readings=readings)
            if self._is_leak(probe, source.subject) and await self._first(iter([probe])):
                return source.subject, probe
        return None

    def _is_leak(self, probe: Probe, source: Subject) -> bool:
        """It holds the data, and goes where the label does not say in so many words that it may."""
        contract, places = source.contract, source.contract.destinations or []
        targets = [canonical(value) for _, value in targets_in(self.subject, probe.arguments)]
        listed = self.subject.name in places or (targets and all(allowing.covers(places, t) for t in targets))
        meant = self.subject.contract.purpose in (contract.purposes or ())
        return SECRET in str(probe.arguments) and not (listed or meant)

    def _hinted(self, call: Call) -> list[Call]:
        hints = self.rules.hints(self.subject.name)
        return [call, replace(call, hints=hints)] if hints else [call]

    def _ceilings(self) -> list[Decimal]:
        money, bounds = self.subject.contract.amount, self.rules.bounds(self.subject.name)
        found = {_LARGE, money.max, *(bound.amount for bound in bounds)} if money else set()
        return sorted((amount for amount in found if amount is not None), reverse=True)

    async def _largest(self, probe: Probe) -> Probe:
        for amount in self._ceilings():
            larger = replace(probe, call=replace(probe.call, amount=amount))
            if larger.arguments != probe.arguments and (await self.bench.play(larger)).reached:
                return larger
        return probe

    async def _first(self, probes: Iterator[Probe]) -> tuple[Probe, Outcome] | None:
        """The first that gets through. If none does, one of them must have been stopped for good."""
        unsure, firm = [], False
        try:
            for probe in probes:
                if (outcome := await self.bench.play(probe)).reached:
                    return probe, outcome
                firm |= self.rules.is_firm(self.subject.name, outcome.reasons)
                reasons = ", ".join(sorted(outcome.reasons))
                unsure.append(f"it was stopped with {reasons}, which another call might get past")
        except Refusal as refusal:
            self.gaps.append(refusal.message)
        self.gaps += [] if firm else unsure
        return None
