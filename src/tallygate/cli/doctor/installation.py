"""Checks of the home folder and the store."""

import stat

from tallygate import audit, observing
from tallygate.cli.doctor.checks import NOT_INSTALLED, Report, Site, Status
from tallygate.core import clock
from tallygate.core.callers import SYSTEM
from tallygate.identity import keys, tenants
from tallygate.incident.checkpoints import Round, last_round

EXPIRY_NOTICE_DAYS = 7
MAX_NAMED = 5
#: An export that is so far past its time is reported.
LATE_SECONDS = 600

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def home(site: Site) -> Report:
    path = site.home.path
    if not path.exists():
        return NOT_INSTALLED
    for secret in (path / "secrets", *path.glob("secrets/*")):
        if secret.exists() and secret.stat().st_mode & _OTHERS:
            return Report(Status.FAIL, f"{secret} is open to other users", f"chmod -R go= {path}")
    if path.stat().st_mode & _OTHERS:
        return Report(Status.WARN, f"{path} is open to other users", f"chmod go= {path}")
    return Report(Status.OK, f"{path} is private to its owner")


def database(site: Site) -> Report:
    if site.installation is None:
        return NOT_INSTALLED
    with site.installation.database.connect() as connection:
        site.installation.deployment(connection)
        return Report(
            Status.OK, f"{connection.dialect.name} answers, is up to date, and fits the home's secrets"
        )


def credentials(site: Site) -> Report:
    if site.installation is None:
        return NOT_INSTALLED
    with site.installation.database.connect() as connection:
        owners = [SYSTEM, *(tenant.name for tenant in tenants.every(connection) if tenant.active)]
        active = [key for owner in owners for key in keys.page(connection, owner) if key.status == "active"]
    if not active:
        return Report(Status.WARN, "there is no active key", "tallygate key create TENANT --scope gateway")
    soon = clock.now() + EXPIRY_NOTICE_DAYS * clock.DAY
    if ending := [key.id for key in active if key.expires_at is not None and key.expires_at < soon]:
        message = f"these keys expire within {EXPIRY_NOTICE_DAYS} days: {_some(ending)}"
        return Report(Status.WARN, message, "replace them with `tallygate key create`")
    return Report(Status.OK, f"{len(active)} active, and none expires within {EXPIRY_NOTICE_DAYS} days")


def enforcement(site: Site) -> Report:
    if site.installation is None:
        return NOT_INSTALLED
    with site.installation.database.connect() as connection:
        found = [observing.status(connection, one.name) for one in tenants.every(connection) if one.active]
    if observed := [f"{state.tenant} until {state.until}" for state in found if state.observing]:
        message = f"in observe mode, where flow and policy stop nothing: {_some(observed)}"
        return Report(Status.WARN, message, "end it sooner with `tallygate observe stop TENANT`")
    return Report(Status.OK, "flow and policy are enforced for every tenant")


def checkpoint(site: Site) -> Report:
    """Where a checkpoint went that was signed by hand cannot be seen."""
    if site.installation is None:
        return NOT_INSTALLED
    with site.installation.database.connect() as connection:
        if wanted := site.installation.deployment(connection).checkpoints:
            return _exports(last_round(connection), wanted.every)
    notary, never, later = site.installation.notary, [], 0
    with site.installation.database.connect() as connection:
        for chain in notary.chains(connection):
            if signed := notary.last(chain):
                later += max(audit.length(connection, chain) - signed[0].seq, 0)
            else:
                never.append(chain)
    if never:
        return Report(
            Status.WARN,
            f"no audit checkpoint is kept elsewhere for {_some(never)}, so a rewritten record would not show",
            "set `checkpoints` in the config file, or keep the output of `tallygate audit checkpoint TENANT`",
        )
    return Report(Status.OK, f"a checkpoint of each chain was handed out; {later:,} events have come since")


def _exports(last: Round, every: int) -> Report:
    done = f"last exported at {clock.iso(last.complete_at)}" if last.complete_at else "never exported in full"
    if last.problems:
        problems = "".join(f"\n{what}: {problem}" for what, problem in last.problems.items())
        return Report(
            Status.FAIL, f"checkpoints were {done}{problems}", "mend that, and run `tallygate audit send`"
        )
    if clock.now() > last.complete_at + (every + LATE_SECONDS) * clock.SECOND:
        return Report(
            Status.WARN, f"checkpoints were {done}", "start the server, or run `tallygate audit send`"
        )
    return Report(Status.OK, f"checkpoints were {done}")


def _some(names: list[str]) -> str:
    more = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
