"""What a guarded function raises, besides its own exceptions."""

from typing import Any


class GatewayError(Exception):
    """The gateway could not be reached, or turned the request away. The function has not run."""


class Stopped(Exception):
    """The call gave no result. Its message is a sentence for the model."""

    def __init__(self, sentence: str, outcome: dict[str, Any]) -> None:
        super().__init__(sentence)
        #: denied, needs_confirmation, needs_human, outcome_unknown, or succeeded with no result on hand.
        self.status: str = outcome["status"]
        self.reason_codes: list[str] = outcome["reason_codes"]
        self.approval_id: str | None = outcome.get("approval_id")
        self.review_url: str | None = outcome.get("review_url")


class ToolFailed(Exception):
    """Stands in for the function's own exception, when the gateway masked part of its message."""
