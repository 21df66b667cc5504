"""Settings for memory."""

from tallygate.config.fields import Section


class Memory(Section):
    """What agents may remember."""
