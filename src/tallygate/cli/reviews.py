"""How a server's review and state look in a terminal."""

import textwrap
from collections import Counter
from collections.abc import Collection

import msgspec
import typer

from tallygate.cli.findings import print_findings, print_marked
from tallygate.cli.output import note, visible
from tallygate.core import jsonio
from tallygate.core.findings import Finding
from tallygate.registry.reports import Review, Summary


def print_review(review: Review, *, everything: bool = False, to_stderr: bool = False) -> None:
    counts = Counter(entry.status for entry in review.items)
    totals = ", ".join(f"{count} {status}" for status, count in counts.items()) or "nothing to pin"
    typer.secho(f"{review.tenant}/{review.name}: {totals}", bold=True, err=to_stderr)
    for entry in review.items:
        heading = " ".join(filter(None, (entry.status, entry.kind, visible(entry.name))))
        if entry.status == "duplicate":
            heading += " (listed twice, so it cannot be pinned)"
        if entry.invisible_characters:
            heading += f" (WARNING: invisible characters: {entry.invisible_characters})"
        in_full = everything or entry.status != "unchanged"
        typer.secho("\n" * in_full + heading, bold=in_full, err=to_stderr)
        print_marked(entry.lines if in_full else (), to_stderr=to_stderr)
        if in_full and entry.contract:
            typer.echo(f"  contract: {visible(jsonio.encode(entry.contract).decode())}", err=to_stderr)
    if review.manifest:
        typer.secho("\nmanifest", bold=True, err=to_stderr)
        print_marked(review.manifest, to_stderr=to_stderr)
    if review.provenance:
        signed = f"signed by {signer}" if (signer := review.provenance["signer"]) else "not signed"
        typer.echo("\n" + visible(f"Its definitions, {signed}: {review.provenance['digest']}"), err=to_stderr)
    _print_drafts(review, to_stderr)
    print_findings(msgspec.convert(review.findings, list[Finding]), to_stderr=to_stderr)
    for warning in review.warnings:
        typer.secho(f"WARNING: {visible(warning)}", fg="yellow", err=to_stderr)
    typer.echo(f"\ndigest {review.digest}", err=to_stderr)


def print_state(summary: Summary) -> None:
    offered = f"tools: {len(summary.tools)}, prompts: {len(summary.prompts)}"
    line = f"{summary.tenant}/{summary.name} is {summary.state}. On offer: {offered}"
    typer.echo(line + (f"; withheld: {visible(', '.join(summary.withheld))}" if summary.withheld else ""))
    if summary.canary:
        promote = f"tallygate registry promote {summary.tenant}/mcp_server/{summary.name}"
        typer.echo(f"Version {summary.canary} is a canary. To give it to everybody: {promote}")
    for name, faults in summary.faults.items():
        for fault in faults:
            typer.secho(visible(f"{name} cannot be called until its contract is mended: {fault}"), fg="red")
    if summary.without_contract:
        typer.echo(
            "These tools have no contract, so each counts as a write and asks a person "
            f"unless the run has read nothing untrusted: {visible(', '.join(summary.without_contract))}"
        )


def print_next_steps(review: Review, tools: Collection[str] | None = None) -> None:
    """How to accept the drafts of `tools`, or with None of all."""
    drafts = [entry for entry in review.items if entry.draft and (tools is None or entry.name in tools)]
    if not drafts:
        return
    which = f"{review.tenant}/{review.name}"
    approve = f"tallygate server approve {which} --yes"
    steps = {} if tools is None else {"see the drafts": f"tallygate server review {which}"}
    if review.pack and any(entry.from_pack for entry in drafts):
        steps["accept the pack"] = f"{approve} --pack {review.pack.name}"
    if any(entry.draft and entry.draft["effect"] == "read" for entry in drafts):
        steps["accept the reads"] = f"{approve} --reads"
    steps["accept one draft"] = f"{approve} --accept TOOL"
    steps["edit the drafts"] = f"tallygate server review {which} --yaml > contracts.yaml"
    steps["accept your edits"] = f"{approve} --contracts contracts.yaml"
    note("To give its tools contracts:")
    for purpose, command in steps.items():
        note(f"  {purpose:<18} {command}")


def _print_drafts(review: Review, to_stderr: bool) -> None:
    if not any(entry.draft for entry in review.items):
        return
    if pack := review.pack:
        typer.secho(f"\nThe pack {pack.name!r} fits this server.", bold=True, err=to_stderr)
        typer.echo(textwrap.fill(pack.note, 100), err=to_stderr)
        if pack.folders:
            typer.echo(f"Its own folders, for --scratch: {visible(', '.join(pack.folders))}", err=to_stderr)
    heading = "Draft contracts. None applies until you accept it, or paste it under the server's settings:"
    typer.secho(f"\n{heading}", bold=True, err=to_stderr)
    typer.echo(review.yaml, err=to_stderr, nl=False)
