"""What metrics and traces say of one attempt at a provider."""

from tallygate.budget import Call, Outcome
from tallygate.core import clock
from tallygate.core.money import NANO
from tallygate.models.oversight import Watch
from tallygate.models.routes import Route
from tallygate.telemetry import metrics, spans

#: The conventions' names, where they differ from the config's.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "vertex": "gcp.vertex_ai",
    "gemini": "gcp.gemini",
}


def report(watch: Watch, route: Route, call: Call, outcome: Outcome) -> None:
    """The label is the route's pattern: the caller chooses what a wildcard stands for."""
    tenant, pattern, tokens, counts = call.tenant, route.pattern, outcome.tokens, metrics.TOKENS.values
    metrics.MODEL_CALLS.values[tenant, pattern, call.provider, outcome.status] += 1
    metrics.MODEL_SECONDS.observe((pattern, call.provider), max(clock.now() - call.started, 0) / clock.SECOND)
    metrics.COST.values[tenant, pattern] += outcome.cost / NANO
    counts[tenant, pattern, "input"] += tokens.input
    counts[tenant, pattern, "output"] += tokens.output
    if tokens.cache_read:
        counts[tenant, pattern, "cache_read"] += tokens.cache_read
    if written := tokens.cache_write + tokens.cache_write_long:
        counts[tenant, pattern, "cache_write"] += written
    if span := spans.current.get():
        _describe(span, watch, route, call, outcome)


def _describe(span: spans.Span, watch: Watch, route: Route, call: Call, outcome: Outcome) -> None:
    operation = "embeddings" if call.api == "embeddings" else "chat"
    api, tokens = route.endpoint.settings.api, outcome.tokens
    attributes: spans.Attributes = {
        **spans.about(watch.caller),
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(api, api),
        "gen_ai.request.model": call.model,
        "gen_ai.request.stream": watch.request.stream,
        "gen_ai.request.max_tokens": watch.request.output_limit,
        "gen_ai.usage.input_tokens": tokens.prompt,
        "gen_ai.usage.output_tokens": tokens.output,
        "gen_ai.usage.cache_read.input_tokens": tokens.cache_read,
        "gen_ai.usage.cache_creation.input_tokens": tokens.cache_write + tokens.cache_write_long,
        "gen_ai.usage.reasoning.output_tokens": tokens.reasoning,
        "tallygate.call.id": call.id,
        "tallygate.route": route.pattern,
        "tallygate.provider": call.provider,
        "tallygate.outcome": outcome.status,
        "tallygate.cost": outcome.cost / NANO,
        "tallygate.estimated": outcome.estimated,
    }
    span.describe(attributes, f"{operation} {call.model}")
    if outcome.status == "failed":
        status = outcome.http_status or 0
        span.fail(str(status) if status >= 400 else "upstream_failed")
