"""The servers that a command names, in the local database."""

import asyncio
from collections.abc import Collection
from functools import partial

from tallygate.app.installation import Installation
from tallygate.app.servers import read_all
from tallygate.cli.artifacts import caught_up
from tallygate.cli.output import note, visible
from tallygate.cli.servers.proposal import Proposal
from tallygate.cli.store import changing
from tallygate.core.callers import COMMAND_LINE
from tallygate.core.errors import NotFound, Refusal, did_you_mean, quoted
from tallygate.identity import tenants
from tallygate.registry import Candidate, records, reports, review
from tallygate.registry.records import Peers, Record
from tallygate.registry.reports import Review, Summary
from tallygate.registry.reviewing import Approval


def summaries(tenant: str | None) -> list[Summary]:
    installation = caught_up()
    with installation.database.connect() as connection:
        chosen = [tenants.get(connection, tenant)] if tenant else tenants.every(connection)
        found = [records.every(connection, installation.vault, one.name) for one in chosen]
    return [reports.summary(record, some.get) for some in found for record in some.values()]


class Servers:
    def __init__(self, which: str) -> None:
        self._installation = caught_up()
        self._chosen = _select(self._installation, which)
        self._tenant = self._chosen[0].server.tenant

    def review(self) -> dict[str, Review | Refusal]:
        reviews: dict[str, Review | Refusal] = {}
        for record, candidate in self._read():
            if isinstance(candidate, Refusal):
                reviews[record.server.name] = candidate
                continue
            reviews[record.server.name] = reports.review(record, candidate, self._peers())
            with self._installation.database.transaction(self._tenant) as tx:
                review.show(tx, COMMAND_LINE, candidate)
        return reviews

    def propose(self, *, last_review: bool) -> dict[str, Proposal | Refusal]:
        with self._installation.database.connect() as connection:
            shown = {
                record.server.name: one
                for record in self._chosen
                if last_review and (one := review.last_shown(connection, COMMAND_LINE, record))
            }
        proposals: dict[str, Proposal | Refusal] = {}
        for record, current in self._read(only_read=shown):
            name = record.server.name
            if isinstance(candidate := shown.get(name, current), Refusal):
                proposals[name] = candidate
            else:
                report = reports.review(record, candidate, self._peers())
                proposals[name] = Proposal(
                    report, name in shown, partial(self._pin, name, candidate, current)
                )
        return proposals

    def withdraw(self, tools: list[str] | None, *, contracts: bool) -> list[Summary]:
        take_back, vault = (
            review.withdraw_contracts if contracts else review.withdraw,
            self._installation.vault,
        )
        with changing(self._installation, self._tenant) as tx:
            after = [take_back(tx, vault, COMMAND_LINE, one.server.name, tools) for one in self._chosen]
        peers = self._peers()
        return [reports.summary(record, peers) for record in after]

    def _pin(self, name: str, shown: Candidate, current: Candidate | Refusal, wanted: Approval) -> Summary:
        terms, vault = review.Terms(shown.dossier, wanted.override, wanted.canary), self._installation.vault
        with changing(self._installation, self._tenant) as tx:
            after = review.approve(
                tx, vault, COMMAND_LINE, name, shown.content, wanted.tools, wanted.accept, terms
            )
        which = f"{self._tenant}/{name}"
        if isinstance(current, Refusal):
            note(visible(f"{which} was pinned as it was reviewed, but could not be read just now: {current}"))
        elif current.content != shown.content:
            note(f"{which} has changed since its review. What changed was not pinned: review it again.")
        return reports.summary(after, self._peers())

    def _read(self, only_read: Collection[str] = ()) -> list[tuple[Record, Candidate | Refusal]]:
        servers = [record.server for record in self._chosen]
        readings = asyncio.run(read_all(self._installation, servers, only_read=only_read))
        return list(zip(self._chosen, readings, strict=True))

    def _peers(self) -> Peers:
        with self._installation.database.connect() as connection:
            return records.every(connection, self._installation.vault, self._tenant).get


def _select(installation: Installation, which: str) -> list[Record]:
    tenant, one, name = which.partition("/")
    with installation.database.connect() as connection:
        known = [] if one else [other.name for other in tenants.every(connection)]
        if tenant not in known and (
            owners := [other for other in known if records.find(connection, installation.vault, other, which)]
        ):
            raise NotFound(
                f"{quoted(which)} is a server, not a tenant",
                hint=f"name it as TENANT/SERVER: {' or '.join(f'{owner}/{which}' for owner in owners)}",
            )
        tenants.get(connection, tenant)
        found = records.every(connection, installation.vault, tenant)
    if one and name not in found:
        hint = did_you_mean(name, found) or f"see: tallygate server list {tenant}"
        raise NotFound(f"{tenant!r} has no server {quoted(name)}", hint=hint)
    if not found:
        raise NotFound(f"{tenant!r} has no servers", hint=f"see: tallygate import FILE --tenant {tenant}")
    return [found[name]] if one else list(found.values())
