"""Settings for guard."""

from tallygate.config.fields import Section


class Guard(Section):
    """What is looked for in results and replies."""
