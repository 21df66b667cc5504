"""Checks of a database that several machines share."""

from tallygate.cli.doctor.checks import NOT_INSTALLED, Report, Site, Status
from tallygate.store import roles, timekeeping

MAX_SKEW_SECONDS = 2

_NOT_SHARED = Report(Status.SKIP, "this is checked only on PostgreSQL")


def role(site: Site) -> Report:
    if site.installation is None:
        return NOT_INSTALLED
    if not site.installation.database.is_shared:
        return _NOT_SHARED
    with site.installation.database.connect() as connection:
        lacking = roles.lacks(connection)
    if lacking:
        message = "\n".join(["the database role is not confined:", *lacking])
        return Report(Status.WARN, message, "run `tallygate database setup-roles`, and serve as the app role")
    return Report(Status.OK, "the role cannot change audit events, and row-level security binds it")


def clock(site: Site) -> Report:
    if site.installation is None:
        return NOT_INSTALLED
    if not site.installation.database.is_shared:
        return _NOT_SHARED
    skew = timekeeping.skew()
    message = f"this host's clock is {abs(skew):.3f} s {'ahead of' if skew > 0 else 'behind'} the database's"
    if abs(skew) > MAX_SKEW_SECONDS:
        hint = "run NTP on both: the gateway goes by the database, but TLS and logs go by the host"
        return Report(Status.WARN, message, hint)
    return Report(Status.OK, message)
