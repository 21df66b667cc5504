"""Settings for runs."""

from tallygate.config.fields import Section


class RunLimits(Section):
    """What one run may use."""
