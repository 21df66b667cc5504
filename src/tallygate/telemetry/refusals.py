"""Tells metrics, the trace and the log of a refusal."""

from tallygate.config.switches import Kind
from tallygate.telemetry import logs, spans
from tallygate.telemetry.metrics import REFUSALS

#: A tenant's policy can make up reasons, so only those listed here become labels.
REASONS = frozenset(
    (
        *("invalid_api_key", "key_expired", "key_revoked", "invalid_token", "token_expired"),
        *("missing_scope", "wrong_key_holder", "forbidden", "tenant_removed", "user_not_allowed"),
        *("rate_limit", "spend_guard", "budget_exceeded", "quota_exceeded", "amount_over_limit"),
        *("run_limit", "run_ended", "run_read_only", "run_needs_reviewer", "delegation_too_deep"),
        *("invalid_request", "invalid_json", "invalid_arguments", "request_too_large", "not_found"),
        *("model_not_found", "model_not_priced", "region_not_allowed", "wrong_api"),
        *("unknown_server", "server_not_allowed", "server_not_reviewed", "server_expired"),
        *("tool_not_allowed", "tool_not_pinned", "tool_not_usual", "amount_not_usual", "bound_argument"),
        *("tainted_write", "unvouched_target", "data_leak", "above_clearance", "injection_suspected"),
        *("resource_not_found", "resource_not_owned", "resource_other_tenant", "resource_state"),
        *("approval_required", "confirmation_required", "irreversible", "approval_rejected"),
        *("too_many_pending", "idempotency_conflict", "in_progress", "reply_lost", "target_blocked"),
        "earlier_error",
        *("policy_error", "policy_unavailable", "policy_unreadable_input", "read_only", "human_only"),
        *("circuit_open", "tool_busy", "overloaded", "store_unavailable", "unavailable"),
    )
)
_LABELS = REASONS | {f"{kind.name.lower()}_stopped" for kind in Kind}


def refused(tenant: str, action: str, reason: str) -> None:
    label = reason if reason in _LABELS else "other"
    REFUSALS.values[tenant, action, label] += 1
    if about := logs.request.get():
        about.update(tenant=tenant, reason=label)
    if span := spans.current.get():
        span.describe({"tallygate.tenant": tenant, "tallygate.refusal": reason})
