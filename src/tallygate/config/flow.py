"""Settings for flow."""

from tallygate.config.fields import Section


class Flow(Section):
    """What a tenant's text is trusted for, and where its data may go."""
