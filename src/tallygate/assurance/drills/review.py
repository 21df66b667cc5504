"""What a drill measured, against its objectives."""

from dataclasses import dataclass

from tallygate.config.loader import checked
from tallygate.core.jsonio import Json
from tallygate.evals import Submission
from tallygate.evals.submissions import DRILLS


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    #: None if what it waited for never happened.
    value: float | None
    unit: str = "s"
    at_most: float | None = None
    at_least: float | None = None
    if_missed: str = ""

    @property
    def met(self) -> bool | None:
        """None if it has no objective."""
        if self.at_most is not None:
            return self.value is not None and self.value <= self.at_most
        if self.at_least is not None:
            return self.value is not None and self.value >= self.at_least
        return None

    def row(self) -> tuple[str, str, str, str]:
        bounds = (("at most", self.at_most), ("at least", self.at_least))
        objective = "".join(f"{words} {self._shown(bound)}" for words, bound in bounds if bound is not None)
        result = {True: "met", False: "missed", None: ""}[self.met]
        return self.title, self._shown(self.value), objective, result

    def _shown(self, value: float | None) -> str:
        return "never" if value is None else f"{round(value, 2):g} {self.unit}".strip()


COLUMNS = ("measure", "value", "objective", "result")


@dataclass(frozen=True)
class Review:
    drill: str
    started: str
    seconds: float
    measures: list[Measure]

    @property
    def gaps(self) -> list[Measure]:
        return [measure for measure in self.measures if measure.met is False]

    def as_json(self) -> Json:
        measures = {
            one.name: {"title": one.title, "value": one.value, "unit": one.unit}
            | {"at_most": one.at_most, "at_least": one.at_least, "met": one.met}
            for one in self.measures
        }
        gaps = [{"measure": gap.name, "next": gap.if_missed} for gap in self.gaps]
        return {"ok": not gaps, **vars(self), "measures": measures, "gaps": gaps}

    def as_submission(self) -> Submission:
        """Each measure is a case, so a missed objective is a failure to triage."""
        results = [
            {"id": one.name, "passed": one.met, "problems": [one.if_missed] if one.met is False else []}
            | dict(zip(("title", "value", "objective"), one.row(), strict=False))
            for one in self.measures
        ]
        summary = {one.name: one.value for one in self.measures}
        return checked(
            Submission, {"dataset": DRILLS, "variant": self.drill, "summary": summary, "results": results}
        )

    def markdown(self) -> str:
        rows = [map(str.capitalize, COLUMNS), ["---"] * len(COLUMNS), *(one.row() for one in self.measures)]
        gaps = [
            f"- [ ] {gap.title}: {gap.row()[1]}, and not {gap.row()[2]}. {gap.if_missed}" for gap in self.gaps
        ]
        return "\n".join(
            [
                f"# Review of the {self.drill} drill\n",
                f"It began at {self.started} and took {self.seconds:.0f} s, on a throw-away gateway.",
                "The responder was a script, so its times are the least that a person could need.\n",
                *(f"| {' | '.join(row)} |" for row in rows),
                "\n## Gaps\n",
                *(gaps or ["None: every objective was met."]),
                "",
            ]
        )
