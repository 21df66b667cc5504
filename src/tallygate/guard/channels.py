"""Finds an agent's channel, and the checks that results and replies share."""

from tallygate import scan
from tallygate.config.guard import Channel, Guard, Results
from tallygate.core import wildcards
from tallygate.guard.screen import Check


def channel_of(settings: Guard, agent: str | None) -> Channel:
    if not settings.channels:
        return settings
    name = wildcards.best_match(settings.channels, (agent or "").partition("@")[0])
    return settings if name is None else settings.channels[name]


def data_checks(settings: Results) -> list[Check]:
    handlings = (
        (scan.SECRETS, settings.secrets),
        (scan.PASSWORDS, settings.passwords),
        (scan.PERSONAL_DATA, settings.personal_data),
    )
    return [Check(shapes, handling) for shapes, handling in handlings if handling != "allow"]
