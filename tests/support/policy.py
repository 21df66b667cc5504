"""Puts a policy in force, for tests that are about what it then decides."""

from tallygate.core.callers import COMMAND_LINE
from tallygate.policy import versions
from tallygate.policy.drafts import Draft
from tallygate.store import let_workers_catch_up


def set_policy(gateway, tenant, text):
    with gateway.installation.database.transaction(tenant) as tx:
        versions.activate(tx, COMMAND_LINE, Draft(text))
    let_workers_catch_up()
