"""Programs that some tests need. Without one such a test skips, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

NODE_BIN = Path(__file__).parents[1] / "node" / "node_modules" / ".bin"


def missing(reason):
    if os.environ.get("TALLYGATE_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not installed")


def node_program(name):
    """Run it with `NODE_BIN` first on its PATH, so that it gets the pinned Node."""
    path = NODE_BIN / name
    return str(path) if path.exists() else missing(f"{name} is not installed: run scripts/setup-node")
