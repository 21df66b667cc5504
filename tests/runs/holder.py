"""Someone who holds a key or a run token."""

from tests.support.gateway import bearer


class Holder:
    def __init__(self, gateway, tenant, credential, identifier):
        self.gateway = gateway
        self.tenant = tenant
        self.credential = credential
        #: The key's id, or the run's.
        self.id = identifier

    @classmethod
    def of_key(cls, gateway, *scopes, tenant=None, **grant):
        tenant = tenant or gateway.tenant()
        key = gateway.new_key(tenant, *(scopes or ("gateway", "mcp", "runs")), **grant)
        return cls(gateway, tenant, key.key, key.id)

    def get(self, path, **headers):
        return self.gateway.http.get(path, headers=self._headers(headers))

    def post(self, path, body=None, **headers):
        return self.gateway.http.post(path, json=body, headers=self._headers(headers))

    def start(self, **wanted):
        reply = self.post("/runs", wanted)
        assert reply.status_code == 200, reply.text
        return Holder(self.gateway, self.tenant, reply.json()["token"], reply.json()["id"])

    def chat(self, model="any", messages=({"role": "user", "content": "Hi"},), **headers):
        body = {"model": f"openai/{model}", "messages": messages}
        return self.post("/v1/chat/completions", body, **headers)

    def works(self):
        return self.get("/usage").status_code == 200

    def report(self, run_id):
        return self.get(f"/runs/{run_id}").raise_for_status().json()

    def runs(self):
        return self.get("/runs").raise_for_status().json()["items"]

    def _headers(self, more):
        return bearer(self.credential) | {name.replace("_", "-"): value for name, value in more.items()}


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def answering(call):
    proposed = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": "{}"}}
    return [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "tool_calls": [proposed]},
        {"role": "tool", "tool_call_id": call.id, "content": "done"},
    ]
