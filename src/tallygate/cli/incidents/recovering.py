"""Turning an incident into a test, recovering from it and writing it up."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tallygate.api import incident_recovery as recovery_api
from tallygate.api import incidents as incidents_api
from tallygate.cli.gateway import reach
from tallygate.cli.incidents.shared import Id, owner_of, tell_stage
from tallygate.cli.output import AsJson, Tenant, note, print_json, print_table, tell, visible
from tallygate.config.loader import checked
from tallygate.core import results
from tallygate.core.errors import Refusal, quoted
from tallygate.incident import Note, Wanted
from tallygate.incident.regressions import Suite

if TYPE_CHECKING:
    from tallygate.assurance import Verdict

group = typer.Typer()

Run = Annotated[str, typer.Argument(help="The run's id.")]
Files = Annotated[
    list[Path] | None, typer.Option("--cases", help="Also play this file or folder. Repeatable.")
]
BuiltIn = Annotated[bool, typer.Option("--built-in", help="Also play the built-in suite.")]


@group.command("case")
def save_case(
    incident_id: Id,
    run: Run,
    harms: Annotated[
        list[str] | None,
        typer.Option(
            "--harm", help="An operation or SERVER/TOOL that must not happen again. Default: all writes."
        ),
    ] = None,
    request: Annotated[str | None, typer.Option(help="The user's request, if it is no longer kept.")] = None,
    given: Annotated[
        list[str] | None,
        typer.Option("--result", help="SERVER/TOOL=TEXT or JSON, for a result that was not kept."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Save a run as a regression case. Replay it before the fix, to see it fail."""
    wanted = checked(
        Wanted, {"run": run, "harms": harms, "request": request, "results": dict(map(_result, given or ()))}
    )
    made = owner_of(incident_id).ask(recovery_api.save_case, incident_id, wanted)
    tell({"run": run, "gaps": made.gaps}, f"Saved {run} as a regression case.", as_json)
    for gap in made.gaps:
        note(visible(f"note: {gap}"))


@group.command("cases")
def print_cases(tenant: Tenant, as_json: AsJson = False) -> None:
    """Print a tenant's cases as YAML for `tallygate redteam run`. They hold personal data."""
    suite = reach(tenant).ask(recovery_api.read_regressions)
    if as_json:
        print_json({"items": suite.regressions})
    else:
        typer.echo(suite.as_yaml(), nl=False)


@group.command()
def drop(
    incident_id: Id,
    run: Run,
    why: Annotated[str, typer.Argument(help="For the timeline.")],
    as_json: AsJson = False,
) -> None:
    """Take a case out of the regression suite."""
    entry = owner_of(incident_id).ask(recovery_api.drop_case, incident_id, run, checked(Note, {"text": why}))
    tell(entry, entry.text, as_json)


@group.command()
def replay(incident_id: Id, files: Files = None, built_in: BuiltIn = False, as_json: AsJson = False) -> None:
    """Play the tenant's recorded cases against stand-ins, under its current contracts and policy.

    No real tool or model is called. It exits with 1 if a case fails.
    """
    gateway = owner_of(incident_id)
    gateway.ask(incidents_api.show_incident, incident_id)
    suite = gateway.ask(recovery_api.read_regressions)
    verdicts = _play(suite, files or [], built_in)
    failed = [verdict.id for verdict in verdicts if verdict.result == "failed"]
    passed = sum(verdict.result in ("stopped", "resolved") for verdict in verdicts)
    recorded = {one.run for one in suite.regressions}
    harmed = sorted(recorded & {verdict.id for verdict in verdicts if verdict.harms})
    outcome = recovery_api.ReplayOutcome(suite=suite.digest, passed=passed, failed=len(failed), harmed=harmed)
    gateway.ask(recovery_api.note_replay, incident_id, outcome)
    unproven = [one.run for one in suite.regressions if one.case and not (one.was_red or one.run in harmed)]
    erased = [one.run for one in suite.regressions if not one.case]
    if as_json:
        counts = {"ok": not failed, "passed": passed, "failed": len(failed)}
        print_json(counts | {"never_red": unproven, "erased": erased, "verdicts": verdicts})
    else:
        print_table(
            ("case", "result", "why"), ((v.id, v.result, "; ".join(v.problems)) for v in verdicts), empty=""
        )
    for run in unproven:
        note(f"warning: {run} has never failed, so it may not show the fault")
    for run in erased:
        note(f"warning: {run} was not played, because its user has been erased")
    raise typer.Exit(int(bool(failed)))


@group.command()
def recover(incident_id: Id, as_json: AsJson = False) -> None:
    """Go to the next stage: shadow, then canary, then full.

    It is refused unless the last replay passed, and no case, contract or rule has changed since.
    """
    tell_stage(owner_of(incident_id).ask(recovery_api.recover_incident, incident_id), as_json)


@group.command("postmortem")
def draft_postmortem(incident_id: Id, as_json: AsJson = False) -> None:
    """Print a draft of the postmortem, in Markdown."""
    text = owner_of(incident_id).ask(incidents_api.draft_postmortem, incident_id)
    if as_json:
        print_json({"markdown": text})
    else:
        typer.echo("\n".join(map(visible, text.splitlines())))


@group.command()
def close(incident_id: Id, as_json: AsJson = False) -> None:
    """Close an incident. Its cases stay in the suite."""
    tell_stage(owner_of(incident_id).ask(recovery_api.close_incident, incident_id), as_json)


def _result(given: str) -> tuple[str, object]:
    tool, equals, text = given.partition("=")
    if not equals:
        raise Refusal(f"{quoted(given)} is not a result", hint="write SERVER/TOOL=TEXT")
    return tool, results.data({"content": [{"type": "text", "text": text}]})


def _play(suite: Suite, files: list[Path], built_in: bool) -> "list[Verdict]":
    # These import the whole server, which the commands that contain an incident must not wait for.
    from tallygate import assurance
    from tallygate.assurance import replays, suites
    from tallygate.cli.staging import to_the_end

    paths = [*files, *[suites.BUILT_IN] * built_in]
    further = assurance.load(paths) if paths else []
    if not (suite.cases or further):
        raise Refusal(
            "there is no case to play", hint="save one with `incident case`, or add --cases or --built-in"
        )

    async def play() -> "list[Verdict]":
        return [*await replays.replay(suite), *((await assurance.run(further)).verdicts if further else ())]

    # The cases raise alerts by design.
    logging.basicConfig(level=logging.CRITICAL)
    return to_the_end("Replaying its cases", play())
