"""Runs a test in a network namespace that has only loopback, so that outside programs can reach nothing."""

import functools
import os
import subprocess
import sys

import pytest

from tests.support import needs

_INSIDE = "TALLYGATE_TEST_OFFLINE"


def offline(test):
    """The test runs again in a new pytest process, and starts its servers itself: fixtures stay outside."""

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
        done = subprocess.run(
            [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *again],
            cwd=needs.NODE_BIN.parents[3],
            env={"PATH": os.environ["PATH"], _INSIDE: "1", "TALLYGATE_TEST_REQUIRE_ALL": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return None

    return run
