"""Settings for agents."""

from tallygate.config.fields import Section


class Agent(Section):
    """An agent that the gateway runs."""
