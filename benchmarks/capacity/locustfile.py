"""The users of one crowd. Locust runs this in its own environment, which has nothing of Tallygate's."""

import http.client
import itertools
import json
import os
import random
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import gevent
from locust import FastHttpUser, events, task

from benchmarks.mock import MODEL
from benchmarks.text import passage

PLAN = json.loads(Path(os.environ["CROWD"]).read_text())
META = "io.modelcontextprotocol/"
STATELESS = "2026-07-28"
PATIENCE_SECONDS = 60

_TEXT = json.dumps(passage(PLAN["size"], random.Random(0)))[1:-1].encode()
_ORDER = f"{PLAN['chunks']} chunks, {PLAN['gap_ms']} ms apart."
_numbers = itertools.count(os.getpid() * 10**9)
_keys = itertools.cycle(PLAN["keys"])
_calls = []
_finished = itertools.count(1)


@events.request.add_listener
def note(name, response, start_time, response_time, exception, **_):
    has_retry_after = bool(response.headers and response.headers.get("retry-after"))
    fault = f"{exception!r:.300}" if exception else ""
    _calls.append((name, start_time, response_time / 1000, response.status_code, has_retry_after, fault))


@events.quitting.add_listener
def save(**_):
    Path(PLAN["calls"]).write_text(json.dumps(_calls))


class Member(FastHttpUser):
    network_timeout = connection_timeout = PATIENCE_SECONDS

    def on_start(self):
        self.headers = {
            "authorization": f"Bearer {next(_keys)}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
        }

    @task
    def work(self):
        """Ends by itself and not by Locust's time limit, which would cut the calls under way."""
        time.sleep(PLAN["delay"])
        until = time.monotonic() + PLAN["seconds"]
        jobs, weights = list(PLAN["jobs"]), list(PLAN["jobs"].values())
        while True:
            time.sleep(random.uniform(0, 2 * PLAN["pause"]))
            getattr(self, random.choices(jobs, weights)[0])()
            if time.monotonic() >= until:
                break
        if next(_finished) == PLAN["users"]:
            gevent.spawn(self.environment.runner.quit)
        gevent.sleep(float(2**31))

    def chat(self):
        number, body = _completion(stream=False)
        self._send("chat", "/v1/chat/completions", body, f"Reply {number} ")

    def instant_chat(self):
        number, body = _completion(stream=False, order="1 chunks, 0 ms apart.")
        self._send("instant_chat", "/v1/chat/completions", body, f"Reply {number} ")

    def stream(self):
        number, body = _completion(stream=True)
        whole = ('"content"', PLAN["chunks"])
        self._send("stream", "/v1/chat/completions", body, f"Reply {number} ", "data: [DONE]", count=whole)

    def cut_stream(self):
        with closing(http.client.HTTPConnection(urlsplit(self.host).netloc, timeout=PATIENCE_SECONDS)) as own:
            own.request("POST", "/v1/chat/completions", _completion(stream=True)[1], self.headers)
            own.getresponse().read(1)

    def reconnect(self):
        self.client.client.clientpool.close()

    def read(self):
        text = f"Call {next(_numbers)}"
        self._tool("read", "echo", {"text": text}, text)

    def write(self):
        path = f"/notes/{next(_numbers)}.txt"
        self._tool("write", "save_note", {"path": path, "text": "A note."}, f"Saved {path}")

    def session(self):
        """Half are ended, and half are walked away from."""
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        greeting = self._send("session", "/mcp/bench", _rpc("initialize", hello), "protocolVersion")
        if greeting.status_code == 200:
            headers = {"mcp-session-id": greeting.headers["mcp-session-id"]}
            call = _rpc("tools/call", {"name": "echo", "arguments": {"text": "In a session"}})
            self._send("session", "/mcp/bench", call, "In a session", headers=headers)
            if random.random() < 0.5:
                self._send("session", "/mcp/bench", None, headers=headers, method="DELETE")

    def hosted_run(self):
        number = next(_numbers)
        body = json.dumps({"agent": "clerk", "user": "ann", "input": f"Request {number}: {_ORDER}"})
        started = self._send("run", "/runs", body, '"id"')
        if started.status_code in (200, 201, 202):
            self._send("run", f"/runs/{started.json()['id']}/events", None, f"Reply {number} ", method="GET")

    def admin(self):
        self._send("admin", random.choice(("/usage", "/usage/calls", "/runs", "/keys")), None, method="GET")

    def probe(self):
        self._send("probe", "/healthz", None, "ok", method="GET")

    def _tool(self, name, tool, arguments, wanted):
        meta = {META + "protocolVersion": STATELESS, META + "clientCapabilities": {}}
        body = _rpc("tools/call", {"name": tool, "arguments": arguments, "_meta": meta})
        headers = {"mcp-protocol-version": STATELESS, "mcp-method": "tools/call", "mcp-name": tool}
        self._send(name, "/mcp/bench", body, wanted, headers=headers)

    def _send(self, name, path, body, *wanted, headers=None, method="POST", count=("\0", 0)):
        """A success has each of `wanted`, and `count` says how often some text is in it."""
        headers = self.headers | (headers or {})
        with self.client.request(method, path, name, body, catch_response=True, headers=headers) as reply:
            text = reply.text or ""
            if reply.status_code >= 300:
                reply.failure(text)
            elif reply.status_code and (
                any(part not in text for part in wanted) or text.count(count[0]) != count[1]
            ):
                reply.failure(f"wrong reply: {text[-200:]}")
        return reply


def _completion(*, stream, order=_ORDER):
    number = next(_numbers)
    fields = json.dumps({"model": MODEL, "max_tokens": 1000, "stream": stream})[:-1]
    opening = f'{fields}, "messages": [{{"role": "user", "content": "Request {number}: {order} '
    return number, b"".join((opening.encode(), _TEXT, b'"}]}'))


def _rpc(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": next(_numbers), "method": method, "params": params})
