"""Checks of the config file and the machine."""

import asyncio
import shutil

from tallygate import sandbox
from tallygate.cli.config import checked_file
from tallygate.cli.doctor.checks import Report, Site, Status
from tallygate.config import ConfigError, load_section
from tallygate.config.sandbox import DEFAULT, Sandbox


def config(site: Site) -> Report:
    if site.config_file is None:
        return Report(Status.SKIP, "there is no config file", "`tallygate init` writes one")
    checked_file(site.config_file)
    return Report(Status.OK, f"{site.config_file} is valid")


def sandboxes(site: Site) -> Report:
    settings = _settings(site)
    names = sorted({DEFAULT, *settings.profiles})
    for name in names:
        if why := asyncio.run(sandbox.why_unavailable(settings, name)):
            servers = (
                "no stdio server starts"
                if settings.servers.require
                else "the config file's servers run unsandboxed, whatever permissions they have"
            )
            consequence = "code from a tenant or a model is refused"
            if name == DEFAULT and not settings.profile(name).container:
                consequence += f", as is the browser, and {servers}"
            return Report(Status.FAIL, f"in the profile {name!r}, {consequence}: {why.message}", why.hint)
    programs = (settings.browser.server, settings.browser.chromium)
    if (missing := [name for name in programs if not shutil.which(name)]) and _has_browser(site):
        hint = "install @playwright/mcp and Chromium, or give their paths under sandbox.browser"
        return Report(Status.FAIL, f"a tenant has a browser, but there is no program {missing[0]!r}", hint)
    return Report(Status.OK, f"a trial command ran in each profile: {', '.join(names)}")


def _has_browser(site: Site) -> bool:
    try:
        tenants = checked_file(site.config_file).tenants if site.config_file else {}
    except ConfigError:
        return False
    return any(tenant.browser for tenant in tenants.values())


def _settings(site: Site) -> Sandbox:
    try:
        return load_section("sandbox", site.config_file).sandbox
    except ConfigError:
        return Sandbox()
