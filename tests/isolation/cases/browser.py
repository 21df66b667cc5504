from tallygate.browser import screenshots
from tallygate.core.callers import GATEWAY, Caller
from tallygate.store import Payloads
from tests.isolation.gate import Case


def a_screenshot(owner):
    database, vault = owner.gateway.installation.database, owner.gateway.installation.vault
    caller = Caller(tenant=owner.name, actor=GATEWAY, scopes=frozenset(), credential="")
    payloads = Payloads(database, vault)
    with database.transaction(owner.name) as tx:
        return screenshots.keep(tx, payloads, caller, b"picture", 1)


CASES = [Case("GET /screenshots/{screenshot_id}", "approve", a_screenshot, shows="picture")]
