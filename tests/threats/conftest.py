import json

import pytest

from tallygate import threats
from tests.support.commands import Commands

PASSING = '<testsuite><testcase classname="redteam.injection" name="mail-orders-a-forward"/></testsuite>'


class Project(Commands):
    """A folder with the starter model, and results in which its one test passed."""

    def __init__(self, folder, config=None):
        super().__init__(folder, config)
        self.model = folder / "threats.yaml"
        self.model.write_text(threats.STARTER.read_text())
        (folder / "junit.xml").write_text(PASSING)

    def edit(self, old, new):
        assert old in self.model.read_text()
        self.model.write_text(self.model.read_text().replace(old, new))

    def check(self):
        done = self.run("threats", "check", "--junit", "junit.xml", "--json")
        checked = json.loads(done.stdout)
        assert done.returncode == (0 if checked.get("ok") else 1), done.stderr
        return checked


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
