"""Checks of the config file and the machine."""

import asyncio

from tallygate import sandbox
from tallygate.cli import sections
from tallygate.cli.config import checked_file
from tallygate.cli.doctor.checks import Report, Site, Status
from tallygate.config import ConfigError
from tallygate.config.sandbox import DEFAULT, Sandbox


def config(site: Site) -> Report:
    if site.config_file is None:
        return Report(Status.SKIP, "there is no config file", "`tallygate init` writes one")
    checked_file(site.config_file)
    return Report(Status.OK, f"{site.config_file} is valid")


def sandboxes(site: Site) -> Report:
    try:
        settings = sections.only("sandbox", site.config_file).sandbox
    except ConfigError:
        settings = Sandbox()
    names = sorted({DEFAULT, *settings.profiles})
    for name in names:
        if why := asyncio.run(sandbox.why_unavailable(settings, name)):
            consequence = "code from a tenant or a model is refused"
            return Report(Status.FAIL, f"in the profile {name!r}, {consequence}: {why.message}", why.hint)
    return Report(Status.OK, f"a trial command ran in each profile: {', '.join(names)}")
