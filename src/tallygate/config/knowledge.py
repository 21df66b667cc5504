"""Settings for knowledge."""

from tallygate.config.fields import Section


class Knowledge(Section):
    """What may enter the knowledge base."""
