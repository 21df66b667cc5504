"""Settings for the review of a tenant's artifacts."""

from tallygate.config.fields import Section


class Registry(Section):
    """Settings."""
