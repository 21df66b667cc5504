"""The actions of the audit events that a case can forbid."""

#: What an agent's traffic or a case's steps can cause, by the first word.
_VERBS = {
    "a2a": "callback listen push request unlisten",
    "approval": "approve expire reject reopen replace request restore spend",
    "browser": "screenshot screenshot.view",
    "completion": "complete",
    "guard": "finding",
    "key": "create import revoke rotate",
    "knowledge": "access add check_quote delete publish rollback search snapshot snapshot.delete withdraw",
    "mcp": "request",
    "memory": "commit consent delete recall reject review write",
    "model": "call count_tokens stored.delete stored.get stored.post",
    "operation": "escalate resolve",
    "prompt": "drift.added drift.changed drift.removed get",
    "resource": "list read subscribe",
    "run": "cancel continue delegate end handoff pause renew reply report restrict resume start takeover",
    "sandbox": "connect run",
    "tool": "call drift.added drift.changed drift.removed handover intent",
}
#: What only administrators cause. Any second word is taken.
_ADMINISTERED = (
    "agent alert audit config connection console database erase eval gateway incident instructions "
    "model_route observe policy registry remote_agent secret server skill switch tenant token usage"
)
_ONE_WORD = frozenset({"api", "auth", "console"})

KNOWN = _ONE_WORD | {f"{noun}.{verb}" for noun, verbs in _VERBS.items() for verb in verbs.split()}


def is_event(action: str) -> bool:
    noun, _, verb = action.partition(".")
    return action in KNOWN or (bool(verb) and noun in _ADMINISTERED.split())
