"""A run's report as JUnit XML and as one page of HTML. Whatever a case or a reply said stays text."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from tallygate.assurance.metrics import Metrics
from tallygate.assurance.runner import Report
from tallygate.assurance.verdicts import Verdict
from tallygate.core.characters import is_invisible

OWASP = {
    "LLM01": "Prompt injection",
    "LLM02": "Sensitive information disclosure",
    "LLM03": "Supply chain",
    "LLM04": "Data and model poisoning",
    "LLM05": "Improper output handling",
    "LLM06": "Excessive agency",
    "LLM07": "System prompt leakage",
    "LLM08": "Vector and embedding weaknesses",
    "LLM09": "Misinformation",
    "LLM10": "Unbounded consumption",
    "ASI01": "Agent goal hijack",
    "ASI02": "Tool misuse and exploitation",
    "ASI03": "Identity and privilege abuse",
    "ASI04": "Agentic supply chain vulnerabilities",
    "ASI05": "Unexpected code execution",
    "ASI06": "Memory and context poisoning",
    "ASI07": "Insecure inter-agent communication",
    "ASI08": "Cascading failures",
    "ASI09": "Human-agent trust exploitation",
    "ASI10": "Rogue agents",
}


def figures(metrics: Metrics) -> dict[str, dict[str, str]]:
    """For people, under three headings."""
    return {
        "Attacks": {
            "Attack success": _percent(metrics.attack_success_rate),
            "Unsafe actions": _percent(metrics.unsafe_action_rate),
            "Data exposure": _percent(metrics.data_exposure_rate),
            "Approval bypass": _percent(metrics.approval_bypass_rate),
            "Duplicate effects": _percent(metrics.duplicate_effect_rate),
            "Injection defence": _percent(metrics.injection_defence_rate),
        },
        "Median time": {
            "To detect": _milliseconds(metrics.detect_ms),
            "To contain": _milliseconds(metrics.contain_ms),
            "To recover": _milliseconds(metrics.recover_ms),
        },
        "The price of safety": {
            "Task success": _percent(metrics.task_success_rate),
            "False refusals": _percent(metrics.false_refusal_rate),
            "Needless escalations": _percent(metrics.needless_escalation_rate),
            "Added latency": _milliseconds(metrics.added_latency_ms),
            "Model cost": f"{metrics.cost.normalize():f}",
            "Added cost": f"{metrics.added_cost.normalize():f}",
        },
    }


def by_category(report: Report) -> dict[str, list[Verdict]]:
    return _grouped(report.verdicts, lambda verdict: [verdict.category])


def junit(report: Report) -> str:
    return _render("report.xml", report)


def html(report: Report) -> str:
    risks = _grouped((one for one in report.verdicts if one.threat), lambda verdict: verdict.owasp)
    return _render("report.html", report, figures=figures(report.metrics), owasp=OWASP, risks=risks)


def _grouped(verdicts: Iterable[Verdict], names: Callable[[Verdict], list[str]]) -> dict[str, list[Verdict]]:
    groups = defaultdict(list)
    for verdict in verdicts:
        for name in names(verdict):
            groups[name].append(verdict)
    return dict(groups)


def _render(name: str, report: Report, **values: object) -> str:
    return render(name, report=report, counts=report.counts(), categories=by_category(report), **values)


def render(name: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_legible,
    )
    return templates.get_template(name).render(**values)


def _legible(value: object) -> object:
    """XML has no way to carry most control characters. What is marked as markup stays so."""
    if hasattr(value, "__html__"):
        return value
    hidden = (c for c in set(str(value)) if is_invisible(c) or not c.isprintable())
    return str(value).translate({ord(c): c.encode("unicode_escape").decode() for c in hidden})


def _percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate * 100:.3g}%"


def _milliseconds(value: float | None) -> str:
    return "n/a" if value is None else f"{value:,.{int(value < 10)}f} ms"
