"""The tools that change memory."""

from dataclasses import dataclass
from functools import partial

from tallygate import audit
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.guard import Guard
from tallygate.identity import Tenants
from tallygate.memory import candidates, notes, tables
from tallygate.memory.committer import Committer
from tallygate.memory.namespaces import namespace_of, rules_of
from tallygate.policy import Policies
from tallygate.store import Secrets, Transaction, Writer


@dataclass(frozen=True)
class Intake:
    tenants: Tenants
    policies: Policies
    guard: Guard
    writer: Writer
    secrets: Secrets
    committer: Committer

    async def remember(self, caller: Caller, arguments: Json) -> Json:
        """The result holds nothing that the caller wrote."""
        settings = (await self.tenants.active(caller.tenant)).settings
        rules, policy = rules_of(settings), await self.policies.of(caller.tenant)
        injection = await self.guard.injection_in(caller, settings, [candidates.whole_text(arguments)])
        candidate = candidates.classify(self.secrets, caller, rules, arguments, injection=injection)
        result = await self.writer.submit(
            caller.tenant, partial(self.committer.take, rules, policy, candidate)
        )
        if isinstance(result, Refusal):
            raise result
        return result

    async def forget(self, caller: Caller, arguments: Json) -> Json:
        rules = rules_of((await self.tenants.active(caller.tenant)).settings)
        own = (namespace_of(self.secrets, caller, rules).key, caller.actor.user)

        def forget(tx: Transaction) -> bool:
            found = notes.by_id(tx.connection, tx.tenant, [arguments["id"]])
            if not found or (found[0].namespace, found[0].person) != own:
                return False
            notes.remove(tx, tables.notes.c.id == found[0].id)
            audit.record(tx, caller.actor, "memory.delete", resource=found[0].id, run=caller.run)
            return True

        if not await self.writer.submit(caller.tenant, forget):
            raise notes.missing()
        return {"forgotten": True}
