"""Settings for skills."""

from pydantic import Field

from tallygate.config.fields import Section
from tallygate.config.sandbox import RunCode

MAX_TESTS = 50


class Skills(RunCode):
    """How skills' scripts are run. Where they may connect or write is for their manifests alone to say."""


class SkillTest(Section):
    """One run of a skill's script, and what it must give."""

    script: str
    """Its path in the skill."""
    args: list[str] = Field(default_factory=list)
    """Its arguments."""
    stdin: str = ""
    """Its input."""
    files: dict[str, str] = Field(default_factory=dict)
    """Text files for `$INPUTS`, by name."""
    status: int = 0
    """The status that it must end with."""
    prints: str = ""
    """Text that its output must contain."""


class SkillTests(Section):
    """What a skill must pass at review."""

    tests: list[SkillTest] = Field(max_length=MAX_TESTS)
    """Each runs in a sandbox of its own."""
