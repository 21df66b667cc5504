import json

import pytest

from tests.cli.laptops import laptop_of
from tests.isolation.world import served_world
from tests.support.commands import Commands


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    with served_world(tmp_path_factory.mktemp("gateway")) as world:
        yield world


@pytest.fixture
def team(world):
    return world.party()


@pytest.fixture
def laptop(tmp_path, team):
    with laptop_of(tmp_path, team.gateway.url, team.key) as laptop:
        yield laptop


@pytest.fixture
def alike(team, laptop):
    """Checks that a command prints the same on the laptop as on the gateway's machine."""
    with Commands(team.gateway.folder) as operator:

        def check(*words):
            for form in ([], ["--json"]):
                there, here = laptop.run(*words, *form), operator.run(*words, *form)
                assert (there.returncode, there.stdout) == (0, here.stdout), (words, there.stderr)
            return json.loads(there.stdout.splitlines()[-1])

        yield check


@pytest.fixture
def shell(tmp_path):
    with Commands(tmp_path) as commands:
        yield commands
