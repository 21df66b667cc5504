import os
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.a2a.team import Team
from tests.support.loopback import handling

# The SDK reads this as it is imported.
os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture(scope="package")
def new_agent():
    from tests.a2a.sdk import agents

    with agents() as new:
        yield new


@pytest.fixture
def team(shared_gateway, new_agent):
    return lambda **options: Team(shared_gateway, new_agent(), **options)


@pytest.fixture
def receiver():
    """Keeps the headers and the body of every request."""
    seen = []

    async def keep(request):
        seen.append((request.headers, await request.read()))
        return web.Response()

    with handling(keep) as url:
        yield SimpleNamespace(url=url, seen=seen)
