"""Settings for the sandbox."""

from tallygate.config.fields import Section


class Sandbox(Section):
    """Settings."""


class RunCode(Section):
    """Settings."""
