"""Who hears of a sandbox's connections."""

from collections.abc import Callable
from dataclasses import dataclass

from tallygate import audit
from tallygate.core.callers import Actor
from tallygate.core.errors import Forbidden, Refusal
from tallygate.store import Secrets, Transaction, Writer

CONNECT = "sandbox.connect"
MAX_NOTED_HOSTS = 100


class Witness:
    """This one lets the allow-list decide, and keeps no record."""

    async def admit(self, host: str, rule: str) -> None:
        """Called before a host that `rule` allows is even looked up. A refusal from here denies it."""

    async def refused(self, host: str, refusal: Refusal) -> None:
        """Called for each request that was turned down or cut off."""


@dataclass(frozen=True)
class Noting(Witness):
    """Keeps each host for a person to read, with the code of its refusal if there was one."""

    other: Witness
    hosts: dict[str, str | None]

    async def admit(self, host: str, rule: str) -> None:
        await self.other.admit(host, rule)
        self._note(host, None)

    async def refused(self, host: str, refusal: Refusal) -> None:
        self._note(host, refusal.code)
        await self.other.refused(host, refusal)

    def _note(self, host: str, code: str | None) -> None:
        if host in self.hosts or len(self.hosts) < MAX_NOTED_HOSTS:
            self.hosts[host] = self.hosts.get(host) or code


@dataclass(frozen=True)
class Audited(Witness):
    """Commits an event before each connection. The code chose the host, so only its fingerprint is kept."""

    writer: Writer
    refusals: audit.Refusals
    secrets: Secrets
    tenant: str
    actor: Actor
    #: What is running, such as `SERVER/TOOL`.
    resource: str
    run: str | None = None
    #: The run's data policy: whether what it has read must be kept from this host.
    leaks: Callable[[Transaction, str], bool] | None = None

    async def admit(self, host: str, rule: str) -> None:
        def judge(tx: Transaction) -> bool:
            if self.leaks and self.leaks(tx, host):
                return False
            self._record(tx, host, "ok", rule=rule)
            return True

        if not await self.writer.submit(self.tenant, judge):
            raise Forbidden("this run has read data that may not go there", code="data_leak")

    async def refused(self, host: str, refusal: Refusal) -> None:
        def write(tx: Transaction) -> None:
            self._record(tx, host, "denied", refusal.code)

        await self.refusals.record_as(self.tenant, self.actor, CONNECT, refusal.code, write)

    def _record(self, tx: Transaction, host: str, outcome: str, *reasons: str, **detail: str) -> None:
        detail["host"] = self.secrets.fingerprint(self.tenant, host.encode())
        audit.record(
            tx,
            self.actor,
            CONNECT,
            outcome,
            resource=self.resource,
            run=self.run,
            reasons=reasons,
            detail=detail,
        )
