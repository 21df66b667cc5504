"""Wires up the hub's `browser` server."""

from functools import partial
from pathlib import Path

from tallygate import api, sandbox
from tallygate.actions.browsing import Browsing
from tallygate.actions.builtins import Builtin, Varying
from tallygate.app.worker import Worker
from tallygate.browser import SERVER, launch
from tallygate.browser.driver import Driver
from tallygate.browser.holders import Holders
from tallygate.browser.window import Window
from tallygate.browser.windows import Windows
from tallygate.config.browser import Browser
from tallygate.core import clock
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.doors.admission import Admission
from tallygate.runs import records as runs
from tallygate.switches import Kind
from tallygate.upstreams.credentials import Broker

SWEEP_SECONDS = 1


def assemble(worker: Worker, admission: Admission, broker: Broker) -> Varying:
    windows = Windows()
    servers: dict[str, tuple[Browser, Builtin]] = {}

    def new_window(caller: Caller, rules: Browser) -> Window:
        return Window(caller, rules, partial(_start, worker, caller, rules), worker.egress, broker)

    async def driver(caller: Caller) -> Driver:
        days = (await worker.tenants.active(caller.tenant)).settings.keep_days
        return Driver(worker.writer, worker.payloads, days, (await worker.deployment()).sandbox.clamd)

    browsing = Browsing(windows, Holders(worker.database, worker.installation.secrets), new_window, driver)

    async def of(caller: Caller) -> Builtin | None:
        rules = (await worker.tenants.active(caller.tenant)).settings.browser
        if rules is None:
            return None
        if caller.tenant not in servers or servers[caller.tenant][0] != rules:
            servers[caller.tenant] = (rules, browsing.server(rules))
        return servers[caller.tenant][1]

    worker.every(SWEEP_SECONDS, partial(windows.sweep, partial(_is_over, worker)))
    worker.at_exit(windows.close)
    worker.routers.append(lambda: api.screenshots.router(admission, worker.database, worker.payloads))
    return Varying(SERVER, of)


async def _start(worker: Worker, caller: Caller, rules: Browser, uploads: Path) -> sandbox.Process:
    team, secrets = (await worker.tenants.active(caller.tenant)).settings, worker.installation.secrets
    witness = sandbox.Audited(
        worker.writer, worker.refusals, secrets, caller.tenant, caller.actor, SERVER, caller.run
    )
    hidden = await worker.database.read(sandbox.config_file)
    return await launch.start((await worker.deployment()).sandbox, team, rules, uploads, hidden, witness)


async def _is_over(worker: Worker, window: Window) -> bool:
    """A page's scripts go on between calls, so whatever would refuse a call closes the browser too."""
    caller = window.caller
    try:
        rules = (await worker.tenants.active(caller.tenant)).settings.browser
    except Refusal:
        return True
    stops = [(Kind.TENANT, ""), (Kind.SERVER, SERVER), (Kind.KEY, caller.key or "")]
    if rules != window.rules or not (await worker.switches.of(caller.tenant)).isdisjoint(stops):
        return True
    if caller.run is None:
        return False
    run = await worker.database.read(partial(runs.find, tenant=caller.tenant, run_id=caller.run))
    return run is None or run.is_over(clock.now())
