"""Applies a config file to the database, in one commit. Workers take it from there."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from tallygate import audit, config
from tallygate.app.installation import Installation
from tallygate.budget import reports
from tallygate.config import Config, Deployment
from tallygate.config.agents import with_audiences
from tallygate.core.callers import CONFIG_FILE, SYSTEM
from tallygate.core.errors import Conflict, Refusal
from tallygate.identity import tenants
from tallygate.store import Transaction, let_workers_catch_up, settings

DEFAULT_FILE = Path("tallygate.yaml")
_SERVER_SECTIONS = ("shared_servers", "tenants/servers", "tenants/remote_agents")


def named_file(given: Path | None) -> Path | None:
    """The file that `serve` and `config check` use."""
    if named := given or os.environ.get("TALLYGATE_CONFIG"):
        return Path(named)
    return DEFAULT_FILE if DEFAULT_FILE.exists() else None


def file_in_use(installation: Installation) -> Path | None:
    """The file that was last applied. Another one that happens to be in the working folder is not it."""
    with installation.database.connect() as connection:
        remembered = settings.get(connection, "config_file")
    return Path(remembered) if remembered and Path(remembered).exists() else named_file(None)


def apply(installation: Installation, wanted: Config, path: Path | None) -> None:
    _apply(installation, wanted, path, with_deployment=True, with_servers=True)


def catch_up(installation: Installation, *, with_servers: bool) -> None:
    """Lets a command see what the file declares before `serve` has applied it.

    Only the sections that the command needs are read, so it needs only their environment variables.
    """
    path = file_in_use(installation)
    with installation.database.connect() as connection:
        if path is None or (path.exists() and _is_applied(connection, path)):
            return
    wanted = config.load(path, skip=(*Deployment.model_fields, *(() if with_servers else _SERVER_SECTIONS)))
    # An editor may be halfway through saving it.
    if wanted.model_fields_set:
        _apply(installation, wanted, path, with_deployment=False, with_servers=with_servers)
        let_workers_catch_up()


def catch_up_on_routes(installation: Installation) -> None:
    """As `catch_up`, for the whole file. If that cannot be applied from here, what is on record stands."""
    path = file_in_use(installation)
    with installation.database.connect() as connection:
        if path is None or not path.exists() or _is_applied(connection, path):
            return
    with suppress(Refusal):
        if (wanted := config.load(path)).model_fields_set:
            _apply(installation, wanted, path, with_deployment=True, with_servers=True, by_command=True)
            let_workers_catch_up()


def mark_rejected(tx: Transaction, path: Path) -> None:
    """Keeps a command from applying the good parts of a file that the server has turned down."""
    if path.is_file():
        for name in ("config_digest", "config_rejected"):
            settings.put(tx, name, _digest(path))


def rejected_file(installation: Installation) -> Path | None:
    """The file in use, if the server has turned it down as it now stands."""
    path = file_in_use(installation)
    with installation.database.connect() as connection:
        digest = settings.get(connection, "config_rejected")
    return path if digest and path and path.is_file() and digest == _digest(path) else None


def _apply(
    installation: Installation,
    wanted: Config,
    path: Path | None,
    *,
    with_deployment: bool,
    with_servers: bool,
    by_command: bool = False,
) -> None:
    # These bring in most of the server, which a command that applies nothing has no use for.
    from tallygate.app import a2a, policy_files, routes, runtime, servers

    folder = (path or DEFAULT_FILE).absolute().parent
    with installation.database.connect() as connection:
        declared = {tenant.name for tenant in tenants.every(connection) if tenant.in_config}
    with installation.database.transactions([SYSTEM, *declared.union(wanted.tenants)]) as transactions:
        system = transactions.pop(SYSTEM)
        # A server has got there first, and its variables are the ones that count.
        if by_command and path and _is_applied(system.connection, path):
            return
        if with_deployment:
            _apply_deployment(installation, system, wanted)
            routes.apply(installation, system, wanted)
        for name, tx in transactions.items():
            if team := wanted.tenants.get(name):
                flow = with_audiences(team.flow, team.agents)
                tenants.save(tx, installation.vault, CONFIG_FILE, team.model_copy(update={"flow": flow}))
            else:
                tenants.remove(tx, CONFIG_FILE)
            if with_servers:
                for area in (servers, policy_files, runtime, a2a):
                    area.apply(installation, tx, wanted, folder)
        settings.put(system, "config_rejected", "")
        settings.put(system, "config_file", str(path.absolute()) if path else "")
        settings.put(system, "config_digest", _digest(path) if path and with_deployment else "")


def _apply_deployment(installation: Installation, tx: Transaction, wanted: Config) -> None:
    current = installation.deployment(tx.connection)
    if wanted.currency != current.currency and reports.any_recorded(tx.connection):
        raise Conflict(
            f"amounts are stored in {current.currency}, so the currency cannot become {wanted.currency}",
            hint="keep the currency, or start with a new database",
        )
    if changed := [name for name, value in current if getattr(wanted, name) != value]:
        installation.save_deployment(tx, wanted)
        audit.record(tx, CONFIG_FILE, "config.apply", detail={"changed": changed})


def _is_applied(connection: Connection, path: Path) -> bool:
    return settings.get(connection, "config_digest") == _digest(path)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
