"""Programs that some tests need. Without one such a test skips, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NODE_BIN = ROOT / "tests" / "node" / "node_modules" / ".bin"
#: A PATH that has the pinned Node first.
NODE_PATH = f"{NODE_BIN}{os.pathsep}{os.environ['PATH']}"
#: Where `scripts/setup-programs` puts them, and Debian its servers.
_ELSEWHERE = [str(ROOT / ".tools" / "conda" / "bin"), "/usr/sbin"]


def missing(reason):
    if os.environ.get("TALLYGATE_TEST_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    path = os.pathsep.join([os.environ["PATH"], *_ELSEWHERE])
    return shutil.which(name, path=path) or missing(f"{name} is not installed: .ci/run shows how")


def node_program(name):
    """Run it with `NODE_PATH` as its PATH."""
    path = NODE_BIN / name
    return str(path) if path.exists() else missing(f"{name} is not installed: run scripts/setup-node")
