"""Each limit admits its own figure, refuses one more, and is the figure that the manual gives."""

import resource
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.isolation.world import served_world
from tests.limits.table import DEEP_OR_LONG, LARGE, MANY
from tests.support.offline import offline

ROOT = Path(__file__).parents[2]
ADDRESS_SPACE = 2 * 2**30


def test_the_table_is_current():
    script = ROOT / "scripts" / "limits_reference.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_manual_gives_the_figures_that_are_tried():
    table = (ROOT / "docs" / "limits.md").read_text().splitlines()
    for limit in (*LARGE, *MANY, *DEEP_OR_LONG):
        rows = " ".join(row for row in table if f"]({limit.page}.md) |" in row)
        assert f" {limit.value:,}" in rows or f" {limit.value / 2**20:g} MiB" in rows, limit.constant


def outcome(response):
    """MCP and A2A refuse inside a 200."""
    if response.is_server_error:
        return "broke"
    return (
        "refused"
        if response.is_error or '"error":{' in response.text or '"isError":true' in response.text
        else "served"
    )


@pytest.mark.long
@pytest.mark.parametrize("limits", [LARGE, MANY, DEEP_OR_LONG], ids=["large", "many", "deep-or-long"])
@offline
def test_at_and_past_each_limit(tmp_path, limits):
    wrong = []
    with served_world(tmp_path) as world:
        server = psutil.Process(world.gateway.process.pid)
        for process in (server, *server.children(recursive=True)):
            process.rlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
        for limit in limits:
            party = world.party()
            for n, expected in ((limit.value, "served"), (limit.value + 1, "refused")):
                if outcome(response := limit.probe(party, n)) != expected:
                    wrong.append(f"{limit.constant}: {n} got {response.status_code} {response.text[:300]}")
        assert not wrong, "\n".join(wrong)
        assert "Traceback" not in world.gateway.log()
