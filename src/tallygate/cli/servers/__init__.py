"""`tallygate server`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from tallygate.cli.drafts import ask_about_drafts, read_contracts
from tallygate.cli.findings import Override
from tallygate.cli.mode import remote
from tallygate.cli.output import AsJson, note, print_json, print_table, visible, working
from tallygate.cli.questions import Yes, confirm
from tallygate.cli.reviews import print_next_steps, print_review, print_state
from tallygate.cli.servers import served, stored
from tallygate.cli.servers.proposal import Proposal
from tallygate.config.loader import checked
from tallygate.config.registry import Canary
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.registry import review
from tallygate.registry.acceptance import Acceptance
from tallygate.registry.reports import Summary
from tallygate.registry.reviewing import Approval

group = typer.Typer()

Which = Annotated[str, typer.Argument(metavar="TENANT/SERVER", help="TENANT alone means all of its servers.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", help="Only this tool. Can be repeated.")]


@group.command("list")
def list_servers(
    tenant: Annotated[str | None, typer.Argument(help="Default: all.")] = None, as_json: AsJson = False
) -> None:
    """List servers, and how much of each is on offer. No server is contacted."""
    summaries = api.items(Summary, "/servers") if (api := remote(tenant)) else stored.summaries(tenant)
    if as_json:
        return print_json({"items": summaries})
    return print_table(
        ("server", "transport", "from", "state", "tools", "no contract", "withheld"),
        [
            (
                f"{s.tenant}/{s.name}",
                s.transport,
                "config" if s.in_config else "api",
                s.state + " (new manifest)" * s.manifest_changed,
                len(s.tools),
                len(s.without_contract),
                len(s.withheld) + len(s.faults),
            )
            for s in summaries
        ],
        empty="There are no servers. Add some with `tallygate import FILE --tenant TENANT`.",
    )


@group.command("review")
def review_server(
    which: Which,
    everything: Annotated[bool, typer.Option("--all", help="Show unchanged definitions too.")] = False,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print the draft contracts, to edit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and check a server, show how it differs from what is pinned, and draft contracts."""
    if as_yaml and (as_json or "/" not in which):
        raise Refusal("--yaml needs one server, and does not go with --json", hint="name it as TENANT/SERVER")
    servers = _chosen(which)
    with working(f"Reading {which}"):
        reviews = servers.review()
    results = []
    failures = {}
    for name, report in reviews.items():
        if isinstance(report, Refusal):
            failures[name] = report
            continue
        results.append(report)
        if not as_json:
            print_review(report, everything=everything, to_stderr=as_yaml)
            print_next_steps(report)
        if as_yaml:
            typer.echo(report.yaml, nl=False)
    _finish(which, results, failures, as_json)
    note(f"To pin what was shown, and accept no contract: tallygate server approve {visible(which)} --yes")


@group.command()
def approve(
    which: Which,
    *,
    tools: Tools = None,
    digest: Annotated[str | None, typer.Option(help="Approve only if the review has this digest.")] = None,
    reads: Annotated[bool, typer.Option("--reads", help="Accept every draft that is a read.")] = False,
    pack: Annotated[str | None, typer.Option(help="Accept the drafts from this pack.")] = None,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="With --pack: let agents write freely in the server's folders.")
    ] = False,
    drafts: Annotated[
        list[str] | None, typer.Option("--accept", help="Accept this tool's draft. Can be repeated.")
    ] = None,
    file: Annotated[Path | None, typer.Option("--contracts", help="Accept those in this YAML file.")] = None,
    canary: Annotated[
        int | None, typer.Option(metavar="PERCENT", help="Only for this share of runs.")
    ] = None,
    override: Override = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Pin what was shown, so that agents can use it.

    With --yes that is your last review, if there is one. Otherwise the server is shown now.
    --yes alone accepts no contract.
    """
    if (tools or digest or pack or drafts or file or override or canary) and "/" not in which:
        raise Refusal("of these options, only --reads can do several servers", hint="name TENANT/SERVER")
    contracts = read_contracts(file) if file else None
    choices = {"reads": reads, "pack": pack, "scratch": scratch, "drafts": drafts, "contracts": contracts}
    accept = checked(Acceptance, choices) if file or any(choices.values()) else None
    plan = None if canary is None else checked(Canary, {"percent": canary})
    wanted = Approval(digest=digest or "", tools=tools, accept=accept, override=override, canary=plan)
    servers = _chosen(which)
    with working(f"Reading {which}"):
        proposals = servers.propose(last_review=yes)
    results = []
    failures = {}
    for name, proposal in proposals.items():
        try:
            results.append(_approve(proposal, wanted, yes=yes, as_json=as_json))
        except Refusal as refusal:
            failures[name] = refusal
    _finish(which, results, failures, as_json)


@group.command()
def withdraw(
    which: Which,
    tools: Tools = None,
    contracts: Annotated[
        bool, typer.Option("--contracts", help="Keep the pins, and take back only the accepted contracts.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Unpin a server or some of its tools. Agents lose them at once."""
    summaries = _chosen(which).withdraw(tools, contracts=contracts)
    if not as_json:
        for summary in summaries:
            print_state(summary)
    _finish(which, summaries, {}, as_json)


def _chosen(which: str) -> stored.Servers | served.Servers:
    api = remote(which.partition("/")[0])
    return served.Servers(api, which) if api else stored.Servers(which)


def _approve(proposal: Proposal | Refusal, wanted: Approval, *, yes: bool, as_json: bool) -> Json:
    if isinstance(proposal, Refusal):
        raise proposal
    report, tools = proposal.report, wanted.tools
    if wanted.digest not in ("", report.digest):
        raise review.outdated(wanted.digest)
    if not proposal.seen and not (yes and as_json):
        print_review(report, to_stderr=as_json)
    what = visible(", ".join(tools)) if tools else "all"
    confirm(f"Pin {what} of {report.tenant}/{report.name}?", yes=yes)
    accept = wanted.accept or (None if yes else ask_about_drafts(report, tools))
    summary = proposal.pin(wanted.model_copy(update={"digest": report.digest, "accept": accept}))
    if not as_json:
        print_state(summary)
        print_next_steps(report, summary.without_contract)
    return {**vars(summary), "review": report}


def _finish(which: str, results: Sequence[object], failures: dict[str, Refusal], as_json: bool) -> None:
    """One server that fails does not stop the tenant's others, but it fails the command."""
    if "/" in which and failures:
        [failure] = failures.values()
        raise Refusal(f"{which}: {failure.message}", code=failure.code, hint=failure.hint)
    if as_json:
        failed = {name: str(refusal) for name, refusal in failures.items()}
        print_json(results[0] if "/" in which else {"items": results, "failed": failed})
    for name, refusal in failures.items():
        note(f"error: {which}/{name}: {visible(str(refusal))}")
    if failures:
        raise typer.Exit(1)
