"""schemathesis on every operation of /openapi.json. Only `scripts/fuzz-api` runs this.

Each operation gets a tenant of its own and the real objects of its isolation case. A made-up id would stop at
404, and a shared key would be revoked or switched off along the way.
"""

import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

from tallygate.testing.cases import filled
from tests.fuzz.spoiling import EFFORT
from tests.isolation.cases import every_case
from tests.isolation.gate import Gate
from tests.support.offline import offline_with_postgres

#: The answers that are given before an operation's own code runs.
TURNED_AWAY = {401, 403, 404, 405}


def settings_of(gate, name, case):
    """The operation's table in schemathesis.toml, and the URL that it leads to."""
    owner = gate.tenant()
    made = str(case.make(owner)) if case.make else ""
    request = filled(case.request_of(owner), made)
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", name.split()[1])
    given = {
        f"path.{part}": value for part, value in re.fullmatch(pattern, request["url"]).groupdict().items()
    }
    given |= {f"query.{part}": value for part, value in request.get("params", {}).items()}
    parameters = ", ".join(f"{json.dumps(part)} = {json.dumps(value)}" for part, value in given.items())
    table = (
        f'[[operations]]\ninclude-name = "{name}"\nparameters = {{ {parameters} }}\n'
        f'headers = {{ Authorization = "Bearer {gate.rightful_key(case, owner)}" }}\n'
    )
    return table, request["url"]


@pytest.mark.timeout(900 * EFFORT)
@offline_with_postgres
def test_every_operation_is_reached_and_none_breaks(new_world, tmp_path):
    cases = {case.route.replace(":path}", "}"): case for case in reversed(list(every_case()))}
    with new_world() as world:
        gate, document = Gate(world), world.gateway.http.get("/openapi.json").json()
        names = [
            f"{method.upper()} {path}" for path, methods in document["paths"].items() for method in methods
        ]
        tables, urls = zip(*(settings_of(gate, name, cases[name]) for name in names), strict=True)
        (tmp_path / "schemathesis.toml").write_text("\n".join(tables))
        options = (
            f"--checks=not_a_server_error --phases=fuzzing --max-examples={10 * EFFORT} --seed=1 --no-shrink "
            "--request-timeout=30 --max-redirects=0 --suppress-health-check=all --report-har-path=sent.har"
        )
        program = os.environ["TALLYGATE_TEST_SCHEMATHESIS"]
        command = [program, "run", f"{world.gateway.url}/openapi.json", *options.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        (tmp_path / "report.txt").write_text(done.stdout)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in world.gateway.log()

    statuses = defaultdict(set)
    for entry in json.loads((tmp_path / "sent.har").read_text())["log"]["entries"]:
        path = entry["request"]["url"].removeprefix(world.gateway.url).partition("?")[0]
        statuses[entry["request"]["method"], path].add(entry["response"]["status"])
    reached = {name: statuses[name.split()[0], url] for name, url in zip(names, urls, strict=True)}
    assert not {name: seen for name, seen in reached.items() if seen <= TURNED_AWAY - {cases[name].status}}
