"""What an MCP server says about itself, all of which a model may come to read."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallygate.core.jsonio import Json


@dataclass(frozen=True)
class Definitions:
    """Each definition is whole, with the members that we do not know."""

    tools: Sequence[Json] = ()
    prompts: Sequence[Json] = ()
    instructions: str | None = None
