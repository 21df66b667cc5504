"""Settings for what one run may use."""

from typing import Literal

from pydantic import Field

from tallygate.config.fields import Amount, Count, Section


class RunLimits(Section):
    """What one run may use, together with the runs that it delegates to."""

    steps: Count | None = None
    """Model calls and tool calls together."""
    model_calls: Count | None = None
    """Model calls. Further ones are refused."""
    tool_calls: Count | None = None
    """Tool calls."""
    tokens: Count | None = None
    """Input and output tokens. Further model calls are refused."""
    cost: Amount | None = None
    """Money. Further model calls are refused."""
    deadline: Count | None = None
    """Seconds from its first call."""
    repeats: Count | None = 100
    """Calls in a row of one tool with the same arguments."""
    depth: int = Field(default=5, ge=0, le=5)
    """Levels of delegation. A deeper run is refused."""
    on_limit: Literal["read_only", "rules_only", "human", "stop"] = "read_only"
    """What a run can do past a limit: read, also write within a bound, ask a reviewer, or nothing."""
