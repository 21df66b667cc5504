"""Single exchanges with the gateway. Each is entered in the clients' ledger, whatever becomes of it."""

import json
import time
from contextlib import contextmanager, suppress

import httpx2

from benchmarks.faults.evidence import Exchange, Heard
from tests.support.gateway import bearer
from tests.support.team import PATHS

DAWDLE_SECONDS = 0.5
_CODES = {
    "store_unavailable": Heard.STORE_DOWN,
    "budget_exceeded": Heard.OVER_CAP,
    "spend_guard": Heard.OVER_CAP,
}
_OUTCOMES = {
    "denied": Heard.DENIED,
    "needs_human": Heard.ASKED,
    "outcome_unknown": Heard.IN_DOUBT,
    "succeeded": Heard.DONE,
}


class Client:
    """Of one job. Each exchange has a new connection to any replica, and so may meet any worker."""

    def __init__(self, doors, ledgers, tenant, ref, dice):
        self.tenant, self.ref, self.dice = tenant, ref, dice
        self._doors, self._ledgers = doors, ledgers

    def chat(self, user, *, stream=False, manner=None):
        """`manner` is `trickles` its request, `lags` in reading, or `hangs up`."""
        prompt = {"role": "user", "content": f"{self.ref} {user}"}
        body = json.dumps({"model": self.tenant.route, "messages": [prompt], "stream": stream}).encode()
        headers = bearer(self.tenant.users_key) | {"x-tallygate-user": user, "x-tallygate-feature": self.ref}
        content = _trickled(body) if manner == "trickles" else body
        with (
            self._exchange("stream" if stream else "chat", slow=bool(manner)) as (http, entry),
            http.stream("POST", PATHS["chat"], content=content, headers=headers) as reply,
        ):
            entry.receipt = reply.headers.get("x-tallygate-call", "")
            if not (stream and reply.is_success):
                reply.read()
                _hear(entry, reply)
                return entry
            for line in filter(None, reply.iter_lines()):
                entry.heard = Heard.DONE if line == "data: [DONE]" else Heard.NOTHING
                if manner == "hangs up" and "All is" in line:
                    break
                time.sleep(DAWDLE_SECONDS if manner == "lags" else 0)
        return entry

    def call(self, tool, *, key=None):
        """As a user of the job's own, so that a lost write blocks no other job."""
        meta = {"tallygate/idempotency_key": key} if key else {}
        params = {"name": tool, "arguments": {"ref": self.ref}, "_meta": meta}
        with self._exchange(tool) as (http, entry):
            wire = self.tenant.wire("/mcp/bank", key=self.tenant.users_key, http=http)
            reply = wire.post("tools/call", params, {"x-tallygate-user": self.ref})
            _hear(entry, reply)
            if reply.is_success:
                _hear_tool(entry, json.loads(reply.text.rpartition("data:")[2]))
        return entry

    def answer(self, approval, choice):
        return self._post(choice, f"/approvals/{approval}/{choice}", self.tenant.reviewer_key, "{id}")

    def start_run(self):
        body = {"agent": "clerk", "user": self.ref, "input": self.ref}
        return self._post("run", "/runs", self.tenant.runs_key, "{id}", body)

    def checkpoint(self):
        return self._post("checkpoint", "/audit/checkpoints", self.tenant.reviewer_key, "{seq}:{hash}")

    def _post(self, kind, path, key, receipt, body=None):
        with self._exchange(kind) as (http, entry):
            reply = http.post(path, json=body, headers=bearer(key))
            _hear(entry, reply)
            if reply.is_success:
                entry.receipt = receipt.format_map(reply.json())
        return entry

    @contextmanager
    def _exchange(self, kind, *, slow=False):
        entry = Exchange(self.tenant.name, self.ref, kind, time.monotonic(), slow=slow)
        try:
            with suppress(httpx2.TransportError):
                yield self.dice.choice(self._doors()), entry
        finally:
            entry.ended = time.monotonic()
            self._ledgers.exchanges.append(entry)


def _trickled(body):
    for start in range(0, len(body), 32):
        yield body[start : start + 32]
        time.sleep(DAWDLE_SECONDS)


def _hear(entry, reply):
    if reply.is_success:
        entry.heard = Heard.DONE
        return
    entry.said = f"{reply.status_code} {reply.text:.200}"
    # A provider's own 500 is relayed, with the id of the call.
    crashed = reply.status_code == 500 and not entry.receipt
    entry.heard = Heard.CRASH if crashed else _coded(reply.text, Heard.FAILED)


def _hear_tool(entry, message):
    result = message.get("result")
    if result is None:
        entry.said = json.dumps(message["error"])
        entry.heard = _coded(entry.said, Heard.FAILED)
    elif outcome := result.get("_meta", {}).get("tallygate/outcome"):
        entry.said, entry.receipt = " ".join(outcome["reason_codes"]), outcome.get("approval_id", "")
        heard = _OUTCOMES[outcome["status"]]
        entry.heard = _coded(entry.said, heard) if heard is Heard.DENIED else heard
    elif result.get("isError"):
        entry.heard = Heard.FAILED


def _coded(text, otherwise):
    return next((heard for code, heard in _CODES.items() if code in text), otherwise)
