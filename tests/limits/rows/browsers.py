"""The browser tool's own objects, with no browser behind them: a real one does not fit under the cap."""

import asyncio
from base64 import b64encode
from types import SimpleNamespace as Stub
from unittest.mock import AsyncMock

from msgspec import Raw
from msgspec.structs import replace

from tallygate.actions.arguments import validated
from tallygate.browser import definitions
from tallygate.browser import window as module
from tallygate.browser.driver import Driver
from tallygate.browser.windows import Windows
from tallygate.config.contracts import Contract
from tallygate.core import jsonio
from tallygate.core.callers import operator
from tests.limits.hurry import after, hurried, timed
from tests.limits.probes import names
from tests.limits.rows.waits import answer_after


def a_window(tenant="a", user=None, *, content=(), seconds=0):
    """Each step takes `seconds`, and gives `content`."""
    window = module.Window(replace(operator(tenant), user=user, run="run_1"), None, None, None, AsyncMock())
    answer_after(window._session, seconds, {"content": list(content)})
    return window


def busy(make):
    async def probe(_, n):
        windows = Windows()
        for name in names(n):
            await windows.add(make(name)).turn.acquire()
        return True

    return hurried(probe)


async def idle(_, n):
    windows = Windows()
    window = windows.add(a_window())
    await asyncio.sleep(n)
    await windows.sweep(after(0, False))
    return windows.of(window.caller)


async def screenshot(_, n):
    window = a_window(content=[{"type": "image", "data": b64encode(bytes(n)).decode()}])
    driver = Driver(Stub(submit=after(0, "shot_1")), None, 1, None)
    return (await driver._screenshot(window, window.caller, {})).images


async def downloads(_, n):
    lines = (f'{module._DOWNLOADED}{name}{module._SAVED_AS}{name}"' for name in names(n))
    window = a_window(content=[{"type": "text", "text": "\n".join(lines)}])
    await window.call("browser_click", {})
    return len(window._downloads) == n


def upload(files):
    tool = Stub(definition=definitions._UPLOAD, digest="upload")
    return validated(Stub(encoded=Raw(jsonio.encode({"files": files}))), tool, Contract())


PROBES = {
    "browser: Files in an upload": lambda _, n: upload(dict.fromkeys(names(n), "a")),
    "browser: One file of an upload": lambda _, n: upload({"a": "a" * n}),
    "browser: Browsers of a tenant in one worker": busy(lambda name: a_window(user=name)),
    "browser: Browsers in one worker": busy(a_window),
    "browser: Idle time": hurried(idle),
    "browser: One step": timed(lambda _, n: a_window(seconds=n).call("browser_click", {})),
    "browser: A screenshot": hurried(screenshot),
    "browser: Downloads in one result": hurried(downloads),
}
