"""`tallygate report`."""

import logging
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tallygate import assurance, threats
from tallygate.assurance import evidence
from tallygate.assurance.evidence import Evidence, sources
from tallygate.assurance.evidence.document import TITLES
from tallygate.cli.audit import kept_checkpoints, verify_store
from tallygate.cli.output import AsJson, print_json, print_table, visible
from tallygate.cli.staging import to_the_end
from tallygate.cli.threat_inputs import MODEL_HELP, ConfigFile, Inputs, JUnit, Reruns, results_in
from tallygate.core import clock
from tallygate.core.errors import Refusal
from tallygate.incident.checkpoints import Kept

DEFAULT_DRILLS = Path("drills")


def report(
    output: Annotated[Path, typer.Option(help="The page. Its JSON goes beside it.")] = Path("evidence.html"),
    model: Annotated[Path | None, typer.Option("--threats", help=f"The threat model. {MODEL_HELP}")] = None,
    redteam: Annotated[
        Path | None, typer.Option(help="Take the JSON of `tallygate redteam run`, and play nothing.")
    ] = None,
    no_redteam: Annotated[bool, typer.Option("--no-redteam", help="Leave the red-team suite out.")] = False,
    junit: JUnit = None,
    rerun: Reruns = None,
    checkpoints: Annotated[
        list[Path] | None, typer.Option("--checkpoint", help="One kept elsewhere, or a folder. Repeatable.")
    ] = None,
    drills: Annotated[Path | None, typer.Option(help=f"Drills' reviews. Default: {DEFAULT_DRILLS}.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail too if anything was not checked.")] = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Play the red-team suite, check the threat model, verify the audit record, and write one page.

    The page says what was not run. It is written even if a check fails, and the exit status is then 1.
    """
    # All that can be refused is read before the suite is played, which takes a while.
    page, data = _files(output, [redteam, *(checkpoints or ())])
    inputs, results = Inputs(model, config), results_in(junit, rerun)
    changes = inputs.changes()
    installation = inputs.installation
    reviews = sources.drills(drills or DEFAULT_DRILLS) if drills or DEFAULT_DRILLS.is_dir() else {}
    kept = _checkpoints(inputs, checkpoints or [])
    played = sources.redteam(redteam) if redteam else None if no_redteam else _play()
    if played:
        sources.add_verdicts(results, played)

    artifacts = evaluations = observed = None
    if installation:
        with installation.database.connect() as connection:
            artifacts, evaluations = sources.artifacts(connection), sources.evaluations(connection)
            observed = sources.observed(connection)
    read = [inputs.loaded.document.path, inputs.review_file if inputs.reviewed else None, redteam, *reviews]
    gathered = Evidence(
        made_at=clock.iso(clock.now()),
        model=inputs.loaded.model,
        checked=threats.check(inputs.loaded, results, inputs.answers(), changes),
        reviewed=inputs.reviewed,
        redteam=played,
        drills=list(reviews.values()),
        chains=verify_store(installation, None, kept.anchors) if installation else None,
        witnessed=sorted({anchor.tenant for anchor in kept.anchors}),
        unsigned=kept.unsigned,
        public_key=installation.notary.public_key if installation else None,
        artifacts=artifacts,
        evaluations=evaluations,
        observed=observed,
        inputs=_digests(
            [*filter(None, read), *(junit or ()), *(rerun or ()), *filter(Path.is_file, checkpoints or ())]
        ),
        unread=inputs.gaps,
    )

    encoded = msgspec.json.format(msgspec.json.encode(evidence.as_json(gathered)))
    data.write_bytes(encoded)
    page.write_text(evidence.html(gathered, sha256(encoded).hexdigest()), encoding="utf-8")
    if as_json:
        print_json(gathered.summary() | {"files": _digests([page, data])})
    else:
        _print(gathered, _digests([page, data]))
    raise typer.Exit(int(bool(gathered.failed or (strict and gathered.gaps))))


def _files(output: Path, given: Iterable[Path | None]) -> tuple[Path, Path]:
    if output.is_dir():
        raise Refusal(f"{output} is a folder", hint="name the report's file")
    page, data = output.with_suffix(".html"), output.with_suffix(".json")
    if data.resolve() in {path.resolve() for path in given if path}:
        raise Refusal(f"the report's JSON would replace {data}", hint="name another file with --output")
    output.parent.mkdir(parents=True, exist_ok=True)
    return page, data


def _checkpoints(inputs: Inputs, paths: list[Path]) -> Kept:
    """A bucket that is down is a gap, and no reason to have no report."""
    if paths and not inputs.installation:
        raise Refusal("there is no installation to hold a checkpoint against", hint="set TALLYGATE_HOME")
    given = kept_checkpoints(paths, None, None, None)
    try:
        exported = kept_checkpoints([], inputs.installation, None, None)
    except Refusal as refusal:
        inputs.gaps.append(f"{refusal.message[0].upper()}{refusal.message[1:]}.")
        return given
    return Kept([*given.anchors, *exported.anchors], [*given.unsigned, *exported.unsigned])


def _play() -> assurance.Report:
    cases = assurance.load([])
    # The cases raise alerts and break dependencies by design.
    logging.basicConfig(level=logging.CRITICAL)
    return to_the_end(f"Playing {len(cases)} red-team cases", assurance.run(cases))


def _digests(paths: Iterable[Path]) -> dict[str, str]:
    digests = {}
    for path in paths:
        with path.open("rb") as file:
            digests[str(path)] = file_digest(file, "sha256").hexdigest()
    return digests


def _print(gathered: Evidence, files: dict[str, str]) -> None:
    rows = ((one.status, TITLES[name], one.summary) for name, one in gathered.findings.items())
    print_table(("result", "part", "what it shows"), rows, empty="")
    lines = [
        "",
        *map(str, gathered.checked.problems),
        *(f"Not checked: {gap}" for gap in gathered.gaps),
        "",
        f"{gathered.headline}. Wrote, with their SHA-256:",
        *(f"{digest}  {file}" for file, digest in files.items()),
    ]
    typer.echo("\n".join(map(visible, lines)))
