"""Every reason to turn a request down, with the HTTP status that goes with it.

A message is one line in the user's words. It quotes the bad value, but never a secret.
"""

import difflib
import heapq
from collections.abc import Iterable


class Refusal(Exception):
    """A request that was not carried out, and why."""

    status = 400
    code = "invalid_request"

    def __init__(self, message: str, *, code: str | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} ({self.hint})" if self.hint else self.message


class Unauthenticated(Refusal):
    status = 401
    code = "invalid_api_key"


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    """Another tenant's object gets this too, in the same words as a missing one."""

    status = 404
    code = "not_found"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class TooLarge(Refusal):
    status = 413
    code = "request_too_large"


class OverLimit(Refusal):
    """A rate or a cap was reached. `retry_after` is in seconds."""

    status = 429
    code = "rate_limit"

    def __init__(
        self, message: str, *, retry_after: float, code: str | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, code=code, hint=hint)
        self.retry_after = retry_after


class UpstreamFailed(Refusal):
    status = 502
    code = "upstream_failed"


class Unavailable(Refusal):
    """A check or a write could not run, which denies."""

    status = 503
    code = "unavailable"


class UpstreamTimeout(UpstreamFailed):
    status = 504
    code = "upstream_timeout"


def quoted(value: object, limit: int = 80) -> str:
    """Shows a caller's value in a message, on one line and at a bounded length."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    folded = {choice.casefold(): choice for choice in choices}
    matcher = difflib.SequenceMatcher(b=(word := word[:80].casefold()))

    def letters_shared(choice: str) -> float:
        matcher.set_seq1(choice)
        return matcher.quick_ratio()

    # Comparing their order as well can take a thousand times as long, so only the likeliest get that.
    closest = difflib.get_close_matches(word, heapq.nlargest(20, folded, key=letters_shared), n=1)
    return f"did you mean {folded[closest[0]]!r}?" if closest else None


def how_to_install(extra: str) -> str:
    """Not `pip install tallygate[EXTRA]`: Tallygate is on no index, so that may be a stranger's."""
    return f"run scripts/setup {extra}, or install the {extra!r} extra"
