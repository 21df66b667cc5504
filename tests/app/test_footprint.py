import asyncio
import subprocess
import sys
import time

import pytest

from tallygate.app.deferred import Deferred

LOADED_LATER = {
    *("fastapi", "jinja2", "alembic", "rich", "numpy", "jsonschema_rs"),
    *("prometheus_client", "opentelemetry.sdk", "tallygate.console.rendering"),
}
MIGRATE = "from tallygate.app.installation import Installation; Installation()"
BUILD = """
import sys
import tallygate.app.server
from tallygate.app.asgi import build
from tallygate.app.installation import Installation
build(Installation(), "http://127.0.0.1:1")
print(*sys.modules)
"""


@pytest.mark.long
def test_a_worker_starts_without_what_only_people_use(tmp_path):
    env = {"TALLYGATE_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", MIGRATE], env=env, check=True)
    loaded = subprocess.check_output([sys.executable, "-c", BUILD], env=env, text=True)
    assert LOADED_LATER.intersection(loaded.split()) == set()


@pytest.mark.anyio
async def test_first_requests_that_come_together_build_once():
    builds, served = [], []

    async def application(scope, receive, send):
        served.append(scope["path"])

    def build():
        time.sleep(0.02)
        builds.append(application)
        return application

    deferred = Deferred(build)
    await asyncio.gather(*(deferred({"path": path}, None, None) for path in "abc"))
    assert (len(builds), sorted(served)) == (1, ["a", "b", "c"])
