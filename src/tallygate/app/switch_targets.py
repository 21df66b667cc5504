"""Checks that a switch names something. A mistyped one would look like a stop, and stop nothing."""

from sqlalchemy import select

from tallygate.app.apply import file_in_use
from tallygate.app.installation import Installation
from tallygate.config.document import Document
from tallygate.core import wildcards
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import NotFound, Refusal, did_you_mean, quoted
from tallygate.delegation.remotes import SERVER
from tallygate.delegation.tables import remotes
from tallygate.identity import keys, tenants
from tallygate.registry.tables import servers
from tallygate.skills import definitions as skills
from tallygate.store import Transaction
from tallygate.switches import Kind


def check_target(installation: Installation, tx: Transaction, kind: Kind, target: str) -> None:
    """Judges by what has been applied, so the state of the config file does not matter."""
    if not (target and kind.has_target):
        return
    if kind is Kind.KEY:
        keys.get(tx.connection, tx.tenant, target)
        return
    if kind is Kind.ROUTE:
        names = list(installation.deployment(tx.connection).models)
        known = target in names if "*" in target else wildcards.best_match(names, target) is not None
        if tenant := tenants.find(tx.connection, tx.tenant):
            known, names = known and tenant.may_use(target), list(filter(tenant.may_use, names))
    else:
        query = select(servers.c.name)
        names = list(
            tx.connection.scalars(query if tx.tenant == SYSTEM else query.filter_by(tenant=tx.tenant))
        )
        query = select(remotes.c.name)
        agents = tx.connection.scalars(query if tx.tenant == SYSTEM else query.filter_by(tenant=tx.tenant))
        names += {name for agent in agents for name in (SERVER, f"{SERVER}/{agent}")}
        # It may be stopped before the first skill is approved.
        names.append(skills.SERVER)
        known = target in names
    if not known:
        raise NotFound(f"there is no {kind} {quoted(target)}", hint=did_you_mean(target, names))


def is_in_the_file(installation: Installation, tenant: str, kind: Kind, target: str) -> bool:
    """Whether the config file declares a route or server that `serve` has yet to apply."""
    sections = {Kind.ROUTE: [["models"]], Kind.SERVER: [["shared_servers"], ["tenants", tenant, "servers"]]}
    path = file_in_use(installation)
    try:
        return path is not None and any(
            Document(path, None).has((*section, target)) for section in sections.get(kind, [])
        )
    except Refusal:
        return False
