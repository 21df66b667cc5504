"""Things for the pages to show, made as their owners would make them."""

from tallygate import audit
from tallygate.console.deferring import MAX_EVENTS_AT_ONCE
from tallygate.core.callers import COMMAND_LINE, Scope
from tallygate.registry import Artifact, Candidate, Kind, lifecycle
from tests.support.admin import Api
from tests.support.mcp_team import Wire, said

MARKUP = '"><img src=x onerror=alert(1)>{{ 7*7 }}'


def shows_as_text(page):
    return "<img src=x" not in page and "&lt;img src=x onerror=alert(1)&gt;{{ 7*7 }}" in page


def lengthen_record(gateway, tenant):
    with gateway.installation.database.transaction(tenant) as tx:
        for _ in range(MAX_EVENTS_AT_ONCE):
            audit.record(tx, COMMAND_LINE, "audit.read")


class Scene(Api):
    """A new tenant, and its admin's key."""

    def __init__(self, gateway, **settings):
        self.gateway = gateway
        self.name = gateway.tenant(**{"allow_networks": ["127.0.0.1/32"], "knowledge": {}} | settings)
        super().__init__(gateway, gateway.key(self.name, Scope.ADMIN, Scope.EVALS))

    def transaction(self):
        return self.gateway.installation.database.transaction(self.name)

    def version(self, name, content, *findings, kind=Kind.REMOTE_AGENT, approved=False):
        artifact = Artifact(self.name, kind, name)
        with self.transaction() as tx:
            digest = lifecycle.submit(tx, COMMAND_LINE, Candidate(artifact, content).adding(findings)).digest
            if approved:
                lifecycle.approve(tx, COMMAND_LINE, artifact, digest)
        return digest

    def document(self, source, text, **options):
        added = self.ok("POST", "/knowledge/documents", params={"source": source, **options}, content=text)
        return added["document"]

    def note(self, user, text, **more):
        key = self.gateway.key(self.name, "mcp", users=[user], agents=["support"])
        wire = Wire(self.gateway.http, "/mcp/memory", key, "stateless", {})
        return said(wire.call("remember", text=text, **more))["id"]

    def results(self, results, **about):
        return self.ok("POST", "/evals/runs", {"results": results, **about})["id"]
