"""Puts the keys that an import found into the database."""

from collections import defaultdict

from tallygate import switches
from tallygate.app.installation import Installation
from tallygate.budget import accounts
from tallygate.clients.litellm.accounts import Key
from tallygate.clients.litellm.blocks import Remark
from tallygate.clients.litellm.plan import Plan
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.money import to_nano
from tallygate.identity import keys, tenants
from tallygate.store import Transaction


def leave_out_known(installation: Installation, plan: Plan) -> None:
    """A key that was imported before is the gateway's to manage, and stays as it is."""
    new = []
    with installation.database.connect() as connection:
        for key in plan.keys:
            if not keys.exists(connection, key_id := installation.keys.imported_id(key.sha256)):
                new.append(key)
                continue
            plan.existing.append(f"key {key.name} ({key_id})")
            if key.pauses:
                message = f"it was imported before, so see that it is stopped: {'; '.join(key.pauses)}"
                plan.notes.append(Remark(f"key {key_id}", message))
    plan.keys = new


def adopt(installation: Installation, plan: Plan) -> None:
    """In one commit, so that no key works before its switch is set and its spend is counted."""
    by_tenant = defaultdict(list)
    for key in plan.keys:
        by_tenant[key.tenant].append(key)
    with installation.database.transactions([team.tenant for team in plan.teams]) as transactions:
        for team in plan.teams:
            tx = transactions[team.tenant]
            tenants.get(tx.connection, team.tenant)
            accounts.carry_over(tx, accounts.TENANT, to_nano(team.limits.spent))
            for key in by_tenant.pop(team.tenant, ()):
                _adopt(installation, tx, key)


def _adopt(installation: Installation, tx: Transaction, key: Key) -> None:
    key_id = installation.keys.adopt(tx, COMMAND_LINE, key.sha256, key.grant, key.expires_at)
    accounts.carry_over(tx, f"key/{key_id}", to_nano(key.spent))
    if key.pauses:
        switches.stop(tx, COMMAND_LINE, switches.Kind.KEY, key_id, f"from LiteLLM: {key.pauses[0]}")
