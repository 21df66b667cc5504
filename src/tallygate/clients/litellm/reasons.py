"""Why a setting is not carried over, and what takes its place."""

import re

THROUGH_LITELLM = "keep LiteLLM behind the gateway for it: see docs/providers.md"

#: The first pattern that is found in the setting's name counts.
_REASONS = {
    r"^master_key$": "there is no master key: run `tallygate key create --operator`",
    r"^database_|^store_model_in_db$": "the gateway has a database of its own, and routes live in its file",
    r"redis": "replicas share their state through PostgreSQL, and need no Redis",
    r"^cache(_params)?$|caching": "the gateway does not cache replies",
    r"guardrail|^polic(y_|ies)": "LiteLLM's guardrails do not run here: see docs/guard.md and docs/policy.md",
    r"callback|^otel$|logging|_logs?(_|$)|verbose": "no callback runs here: calls are on the audit record",
    r"^alert": "set 'alerts' to a webhook",
    r"jwt|oauth2|sso": "set a tenant's 'oidc': see docs/tenants.md",
    r"^key_management": "secrets come from the environment, so export them from the secret manager",
    r"tp[md]|parallel": "not enforced: limits are on money and requests a minute, not tokens or concurrency",
    r"rpm": "not enforced: request rates are limited for a tenant, key or user, and not for a model",
    r"^allowed_(ips|routes)$|^enforce": "not enforced, so imported keys work without this restriction",
    r"soft_budget": "there are no soft budgets, but the spend guard can alert",
    r"budget": "budgets belong to a tenant, a key or a user",
    r"^(context_window|content_policy)_fallbacks$": "a fallback is tried only when a provider fails",
    r"retr(y|ies)|allowed_fails": "a failed call moves on to the next deployment or fallback, once each",
    r"routing|^tags$|tag_filter|pre_call_checks": "deployments are chosen by weight and health",
    r"health_check": "health is judged from real calls, and nothing is probed",
    r"^drop_params$": "a field that Claude has no counterpart for is refused, unless its route lists it,"
    " as in `ignore_fields: [seed, frequency_penalty]`; other models get requests as they were written",
    r"drop_params|modify_params|allowed_openai_params": "requests go on as the client wrote them",
    r"^(temperature|top_[pk]|seed|thinking|reasoning_effort)$": "routes add no parameter: clients send it",
    r"pass_through": "there are no pass-through routes, which could not be metered",
    r"^ssl_": "certificates are always checked",
    r"cost": "only tokens are priced, and no margin or discount is applied",
    r"^(dis)?allowed_tools$": "approve only the tools that you want, with `server approve --tool`",
    r"object_permission|allow_all_keys|access_group": "give each key its 'models' and 'tools' by name",
    r"^extra_headers$|^forward_": "a caller's own headers are never passed on",
}


def why_not(name: str) -> str:
    found = (reason for pattern, reason in _REASONS.items() if re.search(pattern, name))
    return next(found, "the gateway has no such setting")
