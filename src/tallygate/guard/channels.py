"""Finds an agent's channel, and the checks that results and replies share."""

from tallygate import scan
from tallygate.config.guard import Channel, Guard, Handling, Results
from tallygate.core import wildcards
from tallygate.guard.screen import Check


def channel_of(settings: Guard, agent: str | None) -> Channel:
    if not (agent and settings.channels):
        return settings
    name = wildcards.best_match(settings.channels, agent.partition("@")[0])
    return settings if name is None else settings.channels[name]


def by_audience(channel: Channel, handling: Handling | None) -> Handling:
    return handling or ("mask" if channel.public else "allow")


def data_checks(channel: Channel, settings: Results) -> list[Check]:
    handlings = (
        (scan.SECRETS, settings.secrets),
        (scan.PASSWORDS, settings.passwords),
        (scan.PERSONAL_DATA, by_audience(channel, settings.personal_data)),
    )
    return [Check(shapes, handling) for shapes, handling in handlings if handling != "allow"]
