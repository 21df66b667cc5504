"""What a scenario found."""

from dataclasses import dataclass, field

SHOWN_FAULTS = 3


@dataclass
class Result:
    figures: dict[str, object] = field(default_factory=dict)
    checks: dict[str, bool] = field(default_factory=dict)

    @property
    def passed(self):
        return all(self.checks.values())

    def expect_none(self, check, faults):
        self.checks[check] = not faults
        if faults:
            self.figures[f"Against '{check}'"] = [len(faults), *faults[:SHOWN_FAULTS]]

    def show(self):
        width = max(map(len, self.figures))
        for name, value in self.figures.items():
            print(f"{name:<{width}}  {value}")
        print()
        for name, holds in self.checks.items():
            print("pass" if holds else "FAIL", name, sep="  ")
