"""Programs that some tests need. Without one such a test skips, except in CI, where it fails."""

import os
import shutil

import pytest


def missing(reason):
    if os.environ.get("TALLYGATE_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not installed")
