import json

import pytest

from tests.support.gateway import bearer


class Team:
    def __init__(self, gateway):
        self.gateway, self.name = gateway, gateway.tenant()
        self.headers = bearer(gateway.key(self.name, "evals", "admin"))

    def send(self, method, path, body=None):
        return self.gateway.http.request(method, f"/evals{path}", json=body, headers=self.headers)

    def get(self, path):
        return self.send("GET", path).raise_for_status().json()

    def record(self, outcomes, **more):
        results = [{"id": case, "passed": passed} for case, passed in outcomes.items()]
        return self.send("POST", "/runs", {"results": results, **more}).raise_for_status().json()

    def command(self, *arguments):
        """Its exit status, and its JSON."""
        done = self.gateway.run("eval", *arguments, "--tenant", self.name, "--json")
        return done.returncode, json.loads(done.stdout)


@pytest.fixture
def team(shared_gateway):
    return Team(shared_gateway)
