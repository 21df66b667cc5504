"""What a reviewer declares about a tool."""

from typing import Literal

from tallygate.config.fields import Section


class Contract(Section):
    """What a tool does. A tool with no contract is a write."""

    effect: Literal["read", "write", "irreversible"] = "write"
    """Whether a call changes anything, and whether that can be undone."""
