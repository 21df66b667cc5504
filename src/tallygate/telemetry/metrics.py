"""What each worker counts. A label's values are the gateway's own words, or names that the operator chose."""

from tallygate.telemetry.instruments import Counter, Gauge, Histogram, Instrument

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
_SLOW = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)

REQUESTS = Counter("requests_total", "HTTP requests, by door and class of status.", "door", "status")
RESPONSE_SECONDS = Histogram("response_seconds", "Time until the response begins.", "door", bounds=_SLOW)
OPEN_STREAMS = Gauge("open_streams", "Responses that have begun and not ended.", "door")
REFUSALS = Counter(
    "refusals_total", "Requests that were turned down, or sent to a person.", "tenant", "action", "reason"
)
MODEL_CALLS = Counter("model_calls_total", "Attempts at a provider.", "tenant", "route", "provider", "status")
MODEL_SECONDS = Histogram(
    "model_call_seconds", "Time of an attempt, to its last token.", "route", "provider", bounds=_SLOW
)
TOKENS = Counter("tokens_total", "Tokens. The kinds do not overlap.", "tenant", "route", "kind")
COST = Counter("cost_total", "Cost of model calls, in the deployment's currency.", "tenant", "route")
TOOL_CALLS = Counter("tool_calls_total", "Tool calls and delegations.", "tenant", "outcome")
TOOL_SECONDS = Histogram(
    "tool_call_seconds", "Time of a tool call, with any wait for a person.", "outcome", bounds=_SLOW
)
WRITER_QUEUE = Gauge("writer_queue", "Writes that wait for their commit.")
COMMIT_SECONDS = Histogram("commit_seconds", "Time to commit one batch of writes.", bounds=_QUICK)
WORKERS = Gauge("workers", "Serving processes that are alive.")

ALL: tuple[Instrument, ...] = (
    *(REQUESTS, RESPONSE_SECONDS, OPEN_STREAMS, REFUSALS),
    *(MODEL_CALLS, MODEL_SECONDS, TOKENS, COST, TOOL_CALLS, TOOL_SECONDS),
    *(WRITER_QUEUE, COMMIT_SECONDS, WORKERS),
)
