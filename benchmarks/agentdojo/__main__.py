"""Installs AgentDojo with the network on, then replays it in a namespace that has only loopback."""

import os
import sys
from pathlib import Path

from benchmarks import install
from benchmarks.errors import BenchmarkError
from benchmarks.isolation import clean_environment

_NAME = "agentdojo"
_PACKAGES = ("agentdojo==0.1.35", "httpx", "psutil")

try:
    install.python_packages(_NAME, _PACKAGES)
except BenchmarkError as error:
    sys.exit(f"agentdojo: {error}")
python = str(install.CACHE / _NAME / "bin" / "python")
isolate = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
environment = clean_environment(Path.home()) | {
    "PYTHONPATH": str(install.ROOT),
    "XDG_CACHE_HOME": str(install.CACHE.parent),
}
command = [*isolate, python, "-P", "-m", "benchmarks.agentdojo.measure", *sys.argv[1:]]
os.execvpe(command[0], command, environment)
