from tests.support.admin import Api
from tests.support.workers import wait_out_the_caches


class Board(Api):
    """A tenant's admin. Each change is in force on every worker when it returns."""

    def __init__(self, gateway, tenant):
        super().__init__(gateway, gateway.key(tenant, "admin", "runs"))

    def stop(self, kind, target=""):
        stored = self.ok("POST", "/switches", {"kind": kind, "target": target, "reason": "test"})["target"]
        wait_out_the_caches()
        return stored

    def resume(self, kind, target=""):
        self.ok("DELETE", f"/switches/{kind}", params={"target": target})
        wait_out_the_caches()

    def stopped(self):
        return [(switch["kind"], switch["target"]) for switch in self.ok("GET", "/switches")["items"]]

    def alerts(self, kind):
        return [alert for alert in self.ok("GET", "/alerts")["items"] if alert["kind"] == kind]
