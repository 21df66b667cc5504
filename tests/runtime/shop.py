"""A tenant with a bank, and a hosted agent on a scripted model."""

import json

from tallygate.config.agents import Agent
from tallygate.core.callers import CONFIG_FILE
from tallygate.runtime import catalog
from tests.actions.bank import UNASKED, Bank
from tests.support.gateway import bearer
from tests.support.provider import Call, Turn
from tests.support.waiting import eventually

REVIEWED = {"effect": "irreversible", "approval": "human"}
STEPS = [
    {"name": "look", "tools": ["bank/get_order"], "until": ["bank/get_order"]},
    {"name": "act", "tools": ["bank/refund"], "instructions": "Refund what is due."},
]
DONE = Turn("Refunded.")


def look():
    return Turn("", [Call("bank__get_order", {"order_id": "7"})])


def refund():
    return Turn("", [Call("bank__refund", {"order_id": "7", "amount": 19.99})])


def declare(gateway, tenant, **agents):
    with gateway.installation.database.transaction(tenant) as tx:
        catalog.declare(tx, CONFIG_FILE, {name: Agent(**settings) for name, settings in agents.items()})


class Shop(Bank):
    def __init__(self, gateway, host, models, turns, *, contract=UNASKED, api="openai", tenant=None, **agent):
        super().__init__(gateway, host, contract, **tenant or {})
        self.models, self.model = models, models.script(*turns)
        tools = {} if "steps" in agent else {"tools": ["bank"]}
        self.settings = {"instructions": "Help.", "model": f"{api}/{self.model}", **tools, **agent}
        declare(gateway, self.team.name, support=self.settings)
        self.key = gateway.new_key(
            self.team.name, "gateway", "mcp", "runs", users=["ann"], agents=["support"]
        )

    def post(self, path, **body):
        return self.gateway.http.post(path, json=body, headers=bearer(self.key.key))

    def start(self, text="Please refund my order."):
        return self.post("/runs", agent="support", input=text).raise_for_status().json()["id"]

    def stream(self, run, after=0):
        headers = bearer(self.key.key) | {"last-event-id": str(after)}
        return self.gateway.http.get(f"/runs/{run}/events", headers=headers)

    def events(self, run, after=0):
        lines = self.stream(run, after).raise_for_status().text.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    def view(self, run, key=None):
        return self.gateway.http.get(f"/runs/{run}", headers=bearer(key or self.key.key)).json()["hosted"]

    def reaches(self, run, status, key=None):
        return eventually(lambda: (view := self.view(run, key))["status"] == status and view, seconds=40)

    def decide(self, run, choice="approve"):
        approval = self.reaches(run, "waiting")["waiting"]["approval_id"]
        self.gateway.http.post(f"/approvals/{approval}/{choice}", headers=self.reviewer()).raise_for_status()

    @property
    def requests(self):
        return [seen.body for seen in self.models.seen(self.model)]


def calls(view):
    return [(entry["tool"], entry["status"], *entry["reason_codes"]) for entry in view["tool_log"]]
