"""Settings for checks of where artifacts come from."""

from tallygate.config.fields import Section


class SupplyChain(Section):
    """Settings."""
