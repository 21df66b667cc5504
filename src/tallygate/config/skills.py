"""Settings for skills."""

from tallygate.config.fields import Section


class Skills(Section):
    """Settings."""
