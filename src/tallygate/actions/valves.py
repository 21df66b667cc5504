"""Keeps one tenant or one failing server from using up a worker: bulkheads and circuit breakers."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tallygate.actions.action import Action, Outcome
from tallygate.core.errors import OverLimit, Unavailable, UpstreamFailed

#: Calls in progress on one worker.
MAX_CALLS_PER_TENANT = 2000
MAX_CALLS_PER_SERVER = 1000
FAILURES_TO_OPEN = 5
OPEN_SECONDS = 5

_Circuit = tuple[str, str, str]


class Valves:
    def __init__(self) -> None:
        self._running: Counter[str | tuple[str, str]] = Counter()
        #: Failures in a row, and when the next call may try.
        self._failing: dict[_Circuit, tuple[int, float]] = {}

    @contextmanager
    def bulkhead(self, action: Action) -> Iterator[None]:
        running, tenant = self._running, action.caller.tenant
        server = (tenant, action.server)
        if running[tenant] >= MAX_CALLS_PER_TENANT or running[server] >= MAX_CALLS_PER_SERVER:
            hint = f"a tenant may have {MAX_CALLS_PER_TENANT:,}, and {MAX_CALLS_PER_SERVER:,} at one server"
            raise OverLimit(
                "too many tool calls are in progress", code="too_many_calls", hint=hint, retry_after=1
            )
        running[tenant] += 1
        running[server] += 1
        try:
            yield
        finally:
            for name in (tenant, server):
                running[name] -= 1
                if not running[name]:
                    del running[name]

    def check_circuit(self, action: Action) -> None:
        """Once a circuit has been open for a while, one call goes through to try it."""
        if not self._failing:
            return
        failures, retry_at = self._failing.get(_circuit(action), (0, 0))
        if failures >= FAILURES_TO_OPEN:
            if time.monotonic() < retry_at:
                raise Unavailable(
                    "this tool keeps failing, so it is being left alone for a moment", code="circuit_open"
                )
            self._failing[_circuit(action)] = (failures, time.monotonic() + OPEN_SECONDS)

    def note(self, action: Action, outcome: Outcome) -> None:
        """A tool's own error is an answer, and shows that the server works."""
        if isinstance(outcome.answer, UpstreamFailed):
            failures, _ = self._failing.get(_circuit(action), (0, 0))
            self._failing[_circuit(action)] = (failures + 1, time.monotonic() + OPEN_SECONDS)
        elif self._failing:
            self._failing.pop(_circuit(action), None)


def _circuit(action: Action) -> _Circuit:
    return action.caller.tenant, action.server, action.tool
