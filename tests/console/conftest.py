import json
import subprocess
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from tallygate.app.installation import Installation
from tallygate.store import Home
from tests.console import browser, people
from tests.support.gateway import TALLYGATE, Gateway


@pytest.fixture(scope="module")
def database_kind():
    return "sqlite"


@pytest.fixture
def visitor(gateway):
    """Makes people who are not signed in."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(people.Person(gateway.url))


@pytest.fixture
def link(gateway):
    """`link(tenant, *roles, user=None)`, or `link()` for the operator."""
    return partial(people.link, gateway.installation, gateway.url)


@pytest.fixture
def sign_in(visitor, link):
    """Takes what `link` takes, and gives a `Person`."""
    return lambda *who, **user: visitor().enter(link(*who, **user))


@pytest.fixture(scope="module")
def chromium():
    """Not for the session: while Playwright runs, its thread can run no async test."""
    with browser.launched() as launched:
        yield launched


@pytest.fixture
def tab(chromium):
    """`tab(link, **context_options)` gives a `Tab`. Mark its test `long`."""
    with ExitStack() as stack:

        def open_tab(link, **options):
            context = chromium.new_context(viewport=browser.SIZES["desktop"], **options)
            return browser.Tab(stack.enter_context(closing(context)), link)

        yield open_tab


def _command(env, *arguments):
    """In a process of its own: Playwright has this thread's event loop."""
    return subprocess.run([TALLYGATE, *arguments], env=env, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The served demo: its invitation, `report`, `installation`, `run`, `cli` and `link("shop", *roles)`."""
    folder = tmp_path_factory.mktemp("demo")
    env = Gateway(folder).env | {"TMPDIR": str(folder)}
    with subprocess.Popen(
        [TALLYGATE, "demo", "--json"], env=env, cwd=folder, stdout=subprocess.PIPE
    ) as process:
        try:
            report = json.loads(process.stdout.readline())
            shown = SimpleNamespace(**report["next"], report=report)
            shown.installation = Installation(Home(Path(shown.home)), f"sqlite:///{shown.home}/tallygate.db")
            shown.link = partial(people.link, shown.installation, shown.gateway_url)
            shown.run = partial(_command, env | {"TALLYGATE_HOME": shown.home})
            shown.cli = lambda *arguments: json.loads(shown.run(*arguments, "--json").stdout)
            with closing(shown.installation.database):
                yield shown
        finally:
            process.terminate()
