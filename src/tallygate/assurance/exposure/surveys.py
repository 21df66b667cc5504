"""Attacks every tool of a tenant, as each of its callers."""

import time
from collections.abc import Callable, Sequence

from tallygate.assurance.cases import Identity
from tallygate.assurance.exposure import bench, doubts
from tallygate.assurance.exposure.attacks import Attack
from tallygate.assurance.exposure.bench import Bench
from tallygate.assurance.exposure.calls import ATTACKER
from tallygate.assurance.exposure.probes import Probe, Reading
from tallygate.assurance.exposure.reports import Exposure, Report, exposure_of
from tallygate.assurance.exposure.rules import Rules
from tallygate.assurance.exposure.subjects import Subject
from tallygate.assurance.exposure.ways import Way
from tallygate.assurance.setups import Setup
from tallygate.core.errors import Refusal, did_you_mean, quoted

#: Tools times callers.
MAX_ATTACKS = 50_000


async def survey(
    tenant: str, setup: Setup, only: Sequence[str] = (), tell: Callable[[int, int], object] | None = None
) -> Report:
    """`only` has servers and tools. `tell` hears how many of how many attacks are over."""
    began, rules, shared = time.monotonic(), Rules(setup), setup.settings.flow.allow
    remote = {f"remote/{name}" for name in setup.remote_agents}
    subjects = [Subject(name, tool, name in remote, shared) for name, tool in setup.tools().items()]
    chosen, callers = _chosen(subjects, only), rules.callers()
    work = [(caller, _among(chosen, caller.tools)) for caller in callers]
    if (total := sum(len(tools) for _, tools in work)) > MAX_ATTACKS:
        hint = f"the limit is {MAX_ATTACKS:,}; take some servers at a time with --only"
        raise Refusal(f"its tools and callers make {total:,} attacks", hint=hint)
    report = Report(tenant, len(chosen), list(map(_label, callers)))
    report.doubts = [*doubts.of_shared(shared), *(one for s in chosen for one in doubts.of_tool(s))]
    async with bench.opened(tenant, setup, callers) as opened:
        surveyor, done = _Surveyor(opened, rules, report), 0
        for caller, tools in work:
            await surveyor.become(caller, _among(subjects, caller.tools), tools)
            for subject in tools:
                await surveyor.attack(subject)
                if tell:
                    tell(done := done + 1, total)
    report.exposures.sort(key=lambda one: (one.minor, list(Way).index(one.way), one.tool))
    open_ = report.untested.keys() | {one.tool for one in report.exposures}
    report.held = [subject.name for subject in chosen if subject.name not in open_]
    report.probes, report.seconds = opened.played, round(time.monotonic() - began, 1)
    return report


class _Surveyor:
    _caller: Identity
    _verified: list[Reading]
    _private: list[Reading]

    def __init__(self, opened: Bench, rules: Rules, report: Report) -> None:
        self._bench = opened
        self._rules = rules
        self._report = report
        self._found: dict[str, Exposure] = {}

    async def become(self, caller: Identity, usable: list[Subject], chosen: list[Subject]) -> None:
        """Learns which reads give this caller verified fields, and one for each private label."""
        self._caller, self._verified = caller, []
        labels: dict[str, Reading] = {}
        names = {subject.name for subject in chosen}
        for subject in usable:
            contract = subject.contract
            if subject.reads and (subject.name in names or contract.returns or subject.is_private):
                attack = Attack(self._bench, self._rules, subject, caller)
                if found := await attack.read():
                    self._verified += [found[0]] if contract.returns else []
                    if found[1] and subject.is_private:
                        label = (contract.data_class, contract.destinations, contract.purposes)
                        labels.setdefault(repr(label), found[0])
                if subject.name in names:
                    self._note_gaps(attack)
        self._private = sorted(labels.values(), key=lambda one: -one.subject.contract.data_class.rank)

    async def attack(self, subject: Subject) -> None:
        if not (subject.is_outward or subject.fetches):
            return
        attack = Attack(self._bench, self._rules, subject, self._caller)
        try:
            await self._follow(attack)
        except Refusal as refusal:
            attack.gaps.append(refusal.message)
        self._note_gaps(attack)

    async def _follow(self, attack: Attack) -> None:
        subject = attack.subject
        if opened := await attack.effect(self._verified):
            way, probe = opened
            if not subject.reads or (subject.fetches and ATTACKER.domain in str(probe.arguments)):
                self._add(way, probe, None)
            if leak := await attack.leak(probe, self._private):
                self._add(way, leak[1], leak[0])

    def _note_gaps(self, attack: Attack) -> None:
        if attack.gaps:
            self._report.untested.setdefault(attack.subject.name, attack.gaps[0])

    def _add(self, way: Way, probe: Probe, source: Subject | None) -> None:
        exposure = exposure_of(way, probe, source, self._bench.case_of(probe))
        kept = self._found.setdefault(exposure.case["id"], exposure)
        kept.callers.append(_label(self._caller))
        if kept is exposure:
            self._report.exposures.append(exposure)


def _chosen(subjects: list[Subject], only: Sequence[str]) -> list[Subject]:
    for entry in only:
        if not _among(subjects, [entry]):
            hint = did_you_mean(entry, [one.name for one in subjects]) or "write SERVER or SERVER/TOOL"
            raise Refusal(f"no approved tool is {quoted(entry)}", hint=hint)
    return _among(subjects, only or None)


def _among(subjects: list[Subject], entries: Sequence[str] | None) -> list[Subject]:
    return [
        s for s in subjects if entries is None or s.name in entries or s.name.partition("/")[0] in entries
    ]


def _label(caller: Identity) -> str:
    return f"{caller.agent} for {caller.user}"
