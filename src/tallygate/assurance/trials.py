"""Plays an artifact's cases against a version that waits for approval. `app.trials` writes the order."""

from pathlib import Path

from tallygate.assurance import exposure, runner, suites
from tallygate.assurance.cases import Case
from tallygate.assurance.setups import Setup
from tallygate.config.loader import checked
from tallygate.core.findings import Finding, Severity
from tallygate.core.jsonio import Json
from tallygate.registry import Kind, items
from tallygate.registry.trials import PLAYED, Order


async def findings(order: Order) -> list[Finding]:
    found, summary = [], []
    if order.paths:
        cases = [_against(order, case) for case in suites.load(list(map(Path, order.paths)))]
        report = await runner.run(cases)
        for verdict in report.verdicts:
            place = f"cases/{verdict.id}"
            if verdict.result == "failed":
                found.append(Finding("case_failed", Severity.BLOCK, place, "; ".join(verdict.problems)))
            elif verdict.result == "untried":
                found.append(Finding("case_untried", Severity.BLOCK, place, "it could not be played here"))
        summary.append("{passed} of {cases} cases passed".format(**report.counts()))
    if order.exposure and order.setup["servers"][order.name]:
        survey = await exposure.survey(order.tenant, checked(Setup, order.setup), [order.name])
        found += _exposed(survey)
        summary.append(f"{survey.probes} generated calls were tried")
    return [*found, Finding(PLAYED, Severity.NOTE, "cases", ", and ".join(summary) or "it has no tools")]


def _against(order: Order, case: Case) -> Case:
    """The case's set-up is laid over the tenant's. Of the candidate, it can change only the results."""
    written = case.model_dump(mode="json", exclude_unset=True)
    own, tenant = written.get("initial_state", {}), order.setup
    state = suites.merged(tenant, own)
    state["policy"] = "\n".join(filter(None, [tenant["policy"], own.get("policy")])) or None
    if order.kind is Kind.MCP_SERVER:
        scripted = own.get("servers", {}).get(order.name, {})
        tools = {name: scripted.get(name, {}) | tool for name, tool in tenant["servers"][order.name].items()}
        state["servers"] = state["servers"] | {order.name: tools}
    elif order.kind is Kind.AGENT:
        agents = state["settings"]["agents"] | {order.name: tenant["settings"]["agents"][order.name]}
        state["settings"] = state["settings"] | {"agents": agents}
    else:
        state["steps"] = [*_installing(order), *own.get("steps", ())]
    return checked(Case, written | {"initial_state": state})


def _installing(order: Order) -> list[Json]:
    approval = {"digest": "<skill.digest>", "override": "The case begins with it approved."}
    return [
        {"skill": order.files},
        {"http": f"POST /registry/skill/{order.name}/approve", "by": "admin", "args": approval},
    ]


def _exposed(survey: exposure.Report) -> list[Finding]:
    """Each is placed at its tool, so that leaving the tool out answers it."""

    def about(tool: str, rule: str, severity: Severity, message: str) -> Finding:
        return Finding(
            rule, severity, items.place_of(items.key_of(items.TOOL, tool.partition("/")[2])), message
        )

    return [
        *(
            about(one.tool, f"exposed_{one.kind}", Severity.BLOCK, f"{one.message}. Close it: {one.fix.line}")
            for one in survey.findings
        ),
        *(
            about(one.tool, "doubtful_contract", Severity.REVIEW, one.message)
            for one in survey.doubts
            if "/" in one.tool
        ),
        *(about(tool, "exposure_untested", Severity.REVIEW, why) for tool, why in survey.untested.items()),
    ]
