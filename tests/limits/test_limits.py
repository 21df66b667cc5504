"""Each row of docs/limits.md admits its own figure and not one more."""

import re
from collections import ChainMap
from subprocess import CompletedProcess

import httpx2
import pytest

from tallygate.core.errors import Refusal
from tests.limits import manual
from tests.limits.probes import Near, Past
from tests.limits.rows import (
    browsers,
    calls,
    control,
    counts,
    crowds,
    direct,
    doors,
    files,
    flow,
    framed,
    histories,
    notes,
    reviews,
    samples,
    skills,
    times,
    upstreams,
    waits,
)
from tests.limits.stage import staged
from tests.support.offline import offline

FIGURES = dict(manual.figures())
GROUPS = {
    "sizes": doors.PROBES | control.PROBES | upstreams.PROBES,
    "checks": calls.PROBES | reviews.PROBES,
    "counts": counts.PROBES,
    "commands": files.PROBES,
    "local": direct.PROBES | flow.PROBES,
    "objects": ChainMap(
        *(rows.PROBES for rows in (browsers, crowds, framed, histories, notes, samples, skills, waits))
    ),
    "times": times.PROBES,
}


def test_each_row_has_one_probe():
    assert sorted(row for rows in GROUPS.values() for row in rows) == sorted(
        row for row, _ in manual.figures()
    )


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
    at = figure - probe.margin if isinstance(probe, Near) else figure
    probe, margin = probe if isinstance(probe, Near | Past) else (probe, 0)
    spellings = f"{figure}|{figure:,}|{figure / 2**10:g} KiB|{figure / 2**20:,g} MiB|{figure / 86_400:g} days"
    for n, expected in ((at, "served"), (figure + (margin or 1), "refused")):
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
