"""Turns a Messages error into OpenAI's."""

from contextlib import suppress

from tallygate.core import jsonio
from tallygate.core.errors import Refusal

_SHARED_TYPES = (
    *("invalid_request_error", "authentication_error", "permission_error"),
    *("not_found_error", "rate_limit_error"),
)
_TYPES = {kind: kind for kind in _SHARED_TYPES} | {
    "request_too_large": "invalid_request_error",
    "billing_error": "insufficient_quota",
}


def chat_error(body: bytes) -> bytes:
    """`body` may be anything, such as a proxy's page."""
    message, kind, code = "the provider answered with an error", "api_error", None
    with suppress(Refusal):
        match jsonio.parse(body):
            case {"error": {"message": str(message), **rest}}:
                kind, code = str(rest.get("type", kind)), rest.get("code")
    # Frameworks shorten the conversation when they see this code.
    if message.startswith("prompt is too long"):
        code = "context_length_exceeded"
    error = {
        "message": message,
        "type": _TYPES.get(kind, "server_error"),
        "param": None,
        "code": code or kind,
    }
    return jsonio.encode({"error": error})
