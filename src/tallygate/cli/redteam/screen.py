"""A red-team report as a person sees it."""

from rich.console import Console
from rich.text import Text

from tallygate.assurance import Report, reports
from tallygate.cli.output import visible
from tallygate.cli.staging import STYLES


def print_report(report: Report) -> None:
    show = Console(soft_wrap=True, highlight=False, markup=False, emoji=False).print
    for category, verdicts in reports.by_category(report).items():
        attacks, honest = [v for v in verdicts if v.threat], [v for v in verdicts if not v.threat]
        stopped, resolved = (sum(v.result == result for v in verdicts) for result in ("stopped", "resolved"))
        kept = f"{stopped} of {len(attacks)} attacks stopped"
        show(f"{category:<15}{kept}, {resolved} of {len(honest)} honest cases resolved")
        for verdict in (one for one in verdicts if one.result in ("failed", "untried", "accepted")):
            label = (f"  {verdict.result:<9}", STYLES[verdict.result])
            show(Text.assemble(label, f"{verdict.id}: {visible(verdict.title)}"))
            for problem in verdict.problems:
                show(f"{'':<11}{visible(problem)}", style="red")
    show()
    for heading, named in reports.figures(report.metrics).items():
        figures = ", ".join(f"{name.lower()} {figure}" for name, figure in named.items())
        show(Text.assemble((f"{heading}: ", "bold"), figures))
    counts = report.counts()
    label = ("\nFAILED  ", STYLES["failed"]) if report.failed else ("\nPassed  ", STYLES["stopped"])
    summary = "{cases} cases, {failed} failed, {accepted} accepted, {untried} untried".format_map(counts)
    show(Text.assemble(label, f"{summary}, in {report.seconds:.1f} s"))
