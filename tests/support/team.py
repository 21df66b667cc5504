"""A new tenant with one key, and short ways to call each model API as it."""

import httpx2

from tallygate.budget import reports
from tests.support.gateway import PLAIN_HTTP, bearer

APIS = ("chat", "responses", "messages")
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


def route(api, model):
    return f"{'anthropic' if api == 'messages' else 'openai'}/{model}"


def request(api, model, **more):
    prompt = {"input": "Hi"} if api == "responses" else {"messages": [{"role": "user", "content": "Hi"}]}
    return {"model": model, **prompt, **more}


class Team:
    def __init__(self, gateway, key=None, **settings):
        """`key` holds the key's grant, and `settings` the tenant's."""
        self.gateway = gateway
        self.name = gateway.tenant(**settings)
        self.key = gateway.key(self.name, **(key or {}))

    def post(self, api, model, headers=None, **more):
        """`model` is a script's name, or a route's if it has no script."""
        name = route(api, model) if model.startswith("model-") else model
        return self.gateway.http.post(
            PATHS[api], json=request(api, name, **more), headers=self.headers(headers)
        )

    def headers(self, more=None):
        return bearer(self.key) | (more or {})

    def openai(self):
        # Each SDK is imported late: it takes most of a second, which each `offline` test would pay again.
        import openai

        client = httpx2.Client(**PLAIN_HTTP)
        return openai.OpenAI(base_url=f"{self.gateway.url}/v1", api_key=self.key, http_client=client)

    def anthropic(self):
        import anthropic

        client = httpx2.Client(**PLAIN_HTTP)
        return anthropic.Anthropic(base_url=self.gateway.url, api_key=self.key, http_client=client)

    def usage(self):
        with self.gateway.installation.database.connect() as connection:
            return reports.summary(connection, self.name, "USD")

    def rows(self):
        """Usage rows, oldest first."""
        with self.gateway.installation.database.connect() as connection:
            return reports.calls(connection, self.name, limit=10**6)[::-1]
