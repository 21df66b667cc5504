"""Settings for memory."""

from typing import Annotated, Literal

from pydantic import Field

from tallygate.config.fields import Name, Section

MAX_DAYS = 3650


class Memory(Section):
    """What agents may remember."""

    consent: Literal["standing", "user", "reviewer"] = "standing"
    """Who agrees to a note: the tenant, by this setting; the user; or a reviewer. A user can opt out."""
    personal_data: Literal["standing", "user", "reviewer", "never"] = "user"
    """The same for a note with a mail address, phone, card, IBAN or identity number in it."""
    purposes: dict[Name, Annotated[int, Field(ge=1, le=MAX_DAYS)]] = Field(
        default_factory=lambda: {"context": 90, "preference": 365, "task": 7}, min_length=1
    )
    """Days kept, by purpose; the first is for notes that name none. Default: context, preference and task."""
    shared_agents: list[str] = Field(default_factory=list)
    """Agents with one memory for all their users, and no private one. `*` is a wildcard."""
    max_notes: int = Field(default=2000, ge=1, le=20_000)
    """In one namespace."""
