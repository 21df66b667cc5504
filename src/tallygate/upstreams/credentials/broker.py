"""Hands out leases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tallygate.config.servers import Server
from tallygate.core.callers import Caller
from tallygate.upstreams.credentials.lease import SHARED, Lease
from tallygate.upstreams.credentials.redaction import Redactor
from tallygate.upstreams.credentials.static import secrets_of

if TYPE_CHECKING:
    from tallygate.upstreams import Target


class Broker:
    def __init__(self) -> None:
        self._static: dict[tuple[str, str], tuple[Server, Lease]] = {}

    async def lease(self, target: Target, caller: Caller | None, action: str, resource: str | None) -> Lease:
        """`caller` is None when the gateway reads definitions for itself. Raises a `Refusal` if it cannot."""
        known = self._static.get((target.tenant, target.name))
        if known is None or known[0] is not target.spec:
            lease = Lease(target.spec.headers, SHARED, Redactor(secrets_of(target.spec)).redact)
            known = self._static[target.tenant, target.name] = (target.spec, lease)
        return known[1]

    async def rejected(self, lease: Lease) -> bool:
        """Call it after a 401. True if another lease may fare better, so that one retry is worth it."""
        return False
