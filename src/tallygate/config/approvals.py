"""Settings for approvals."""

from tallygate.config.fields import Section


class Approvals(Section):
    """How people are asked."""
