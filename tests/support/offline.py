"""Runs a test in a network namespace that has only loopback, so that outside programs can reach nothing."""

import functools
import os
import subprocess
import sys

import pytest

from tests.support import needs

_INSIDE = "TALLYGATE_TEST_OFFLINE"
_AS_NOBODY = ("unshare", "--map-user=65534", "--map-group=65534")


def offline_with_postgres(test):
    """PostgreSQL refuses to run as root, which is the namespace's only user."""
    return offline(test, _AS_NOBODY)


def offline(test, launcher=()):
    """The test runs again in a new pytest process, and starts its servers itself: fixtures stay outside."""

    @pytest.mark.long
    @pytest.mark.slow
    @functools.wraps(test)
    def run(*args, **kwargs):
        if os.environ.get(_INSIDE):
            return test(*args, **kwargs)
        needs.node_program("node")
        isolate = [needs.program("unshare"), "--net", "--map-root-user"]
        if subprocess.run(
            [*isolate, needs.program("ip"), "link"], capture_output=True, check=False
        ).returncode:
            needs.missing("network namespaces are not allowed here")
        this_test = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        again = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", this_test]
        settings = {name: value for name, value in os.environ.items() if name.startswith("TALLYGATE_TEST_")}
        done = subprocess.run(
            [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *launcher, *again],
            cwd=needs.ROOT,
            env={"PATH": os.environ["PATH"], _INSIDE: "1", "TALLYGATE_TEST_REQUIRE_ALL": "1", **settings},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return None

    return run
