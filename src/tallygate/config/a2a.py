"""Settings for remote agents, and for offering hosted ones."""

from tallygate.config.fields import Section


class RemoteAgent(Section):
    """Settings."""


class A2a(Section):
    """Settings."""
