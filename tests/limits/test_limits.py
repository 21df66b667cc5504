"""Each row of docs/limits.md admits its own figure and not one more, or says why that is not tried."""

import re
from pkgutil import resolve_name
from subprocess import CompletedProcess

import httpx2
import pytest

from tallygate.core.errors import Refusal
from tests.limits import manual
from tests.limits.probes import Near
from tests.limits.rows import control, counts, direct, doors, files, flow, times, unprobed, upstreams
from tests.limits.stage import staged
from tests.support.offline import offline

FIGURES = dict(manual.figures())
GROUPS = {
    "sizes": doors.PROBES | control.PROBES | upstreams.PROBES,
    "counts": counts.PROBES,
    "local": files.PROBES | direct.PROBES | flow.PROBES,
    "times": times.PROBES,
}
UNTRIED = {row: constant for rows in unprobed.UNTRIED.values() for row, constant in rows.items()}


def test_each_row_has_one_entry():
    entries = [
        row for rows in (*GROUPS.values(), unprobed.ELSEWHERE, *unprobed.UNTRIED.values()) for row in rows
    ]
    assert sorted(entries) == sorted(row for row, _ in manual.figures())


def test_a_row_with_no_probe_gives_its_constant():
    constants = UNTRIED | {row: constant for row, (*_, constant) in unprobed.ELSEWHERE.items()}
    coded = {row: resolve_name(f"tallygate.{name}") * unit for row, (name, unit) in constants.items()}
    assert coded == pytest.approx({row: FIGURES[row] for row in constants}, rel=1e-12)


def test_the_tests_that_are_named_exist():
    for file, name, _ in unprobed.ELSEWHERE.values():
        assert f"def {name}(" in (manual.DOCS.parent / "tests" / file).read_text()


def test_no_other_page_has_a_table_of_limits():
    header = re.compile(r"^\| (What \| )?Limit \|", re.MULTILINE)
    assert [page.name for page in manual.DOCS.glob("*.md") if header.search(page.read_text())] == [
        "limits.md"
    ]


def outcome(probe, party, n):
    """The verdict, and the words that came with it, or None where the probe gives only a yes or a no."""
    try:
        answer = probe(party, n)
    except Refusal as refusal:
        return "refused", str(refusal)
    if isinstance(answer, CompletedProcess):
        return "refused" if answer.returncode else "served", answer.stderr
    if not isinstance(answer, httpx2.Response):
        return "served" if answer else "refused", None
    if answer.status_code in (500, 503):
        return "broke", answer.text
    # MCP and A2A refuse inside a 200.
    refused = answer.is_error or '"error":{' in answer.text or '"isError":true' in answer.text
    return "refused" if refused else "served", answer.text


def mistakes(probe, party, figure):
    """A refusal must give the figure, which also shows that it has no other cause. An expiry need not."""
    probe, margin = probe if isinstance(probe, Near) else (probe, 0)
    spellings = f"{figure}|{figure:,}|{figure / 2**10:g} KiB|{figure / 2**20:g} MiB|{figure / 86_400:g} days"
    for n, expected in ((figure - margin, "served"), (figure + (margin or 1), "refused")):
        verdict, words = outcome(probe, party, n)
        if (
            verdict == "refused"
            and not margin
            and words is not None
            and not re.search(rf"\b({spellings})\b", words)
        ):
            verdict = "refused without the figure"
        if verdict != expected:
            yield f"{n:,} was {verdict}: {(words or '')[:400]}"


@pytest.mark.parametrize("group", GROUPS)
@offline
def test_at_and_past_each_limit(tmp_path, group):
    wrong = []
    with staged(tmp_path, leaping=group == "times") as (gateway, new_party):
        for row, probe in GROUPS[group].items():
            party = new_party()
            with party.cleanup:
                wrong += (f"{row}: {mistake}" for mistake in mistakes(probe, party, FIGURES[row]))
        assert not wrong, "\n".join(wrong)
        assert "Traceback" not in gateway.log()
