"""Metrics that are read from the store at each scrape, so every worker and replica gives the same."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, func, select

from tallygate.alerts.tables import alerts
from tallygate.app.installation import Installation
from tallygate.approvals import Status
from tallygate.approvals.tables import approvals
from tallygate.audit import Notary
from tallygate.audit.tables import heads
from tallygate.budget import accounts
from tallygate.budget.tables import holds
from tallygate.core import clock
from tallygate.core.callers import Caps
from tallygate.core.errors import Refusal
from tallygate.core.money import NANO
from tallygate.identity import tenants
from tallygate.operations import State
from tallygate.operations.tables import operations
from tallygate.registry import records
from tallygate.registry.tables import artifacts, servers
from tallygate.registry.versions import LIVE, Kind
from tallygate.runtime.tables import hosted
from tallygate.store import Vault
from tallygate.switches.tables import switches
from tallygate.telemetry.instruments import Gauge


def caps_of_active(connection: Connection, _key: None) -> dict[str, Caps]:
    """Worth a cache, since it parses every tenant's settings."""
    return {tenant.name: tenant.caps for tenant in tenants.every(connection) if tenant.active}


def read(installation: Installation, caps: Mapping[str, Caps], connection: Connection) -> list[Gauge]:
    return [
        *_spend(connection, caps),
        *_waiting(connection),
        _drift(connection, installation.vault),
        *_record(connection, installation.notary),
    ]


def _spend(connection: Connection, active: Mapping[str, Caps]) -> Iterator[Gauge]:
    spend = Gauge("spend", "Spent this month, and in the last hour.", "tenant", "window")
    cap = Gauge("spend_cap", "The monthly budget, and the hourly cap.", "tenant", "window")
    held = Gauge("held", "The most that calls in progress can cost.", "tenant")
    by_tenant = accounts.of_tenants(connection)
    for tenant, caps in active.items():
        account = by_tenant[tenant]
        held.values[tenant,] = account.held / NANO
        for window, spent, most in (("month", account.month, caps.month), ("hour", account.hour, caps.hour)):
            spend.values[tenant, window] = spent / NANO
            if most is not None:
                cap.values[tenant, window] = most / NANO
    open_holds = Gauge("holds", "Model calls in progress.")
    open_holds.values[()] = connection.scalar(select(func.count()).select_from(holds)) or 0
    yield from (spend, cap, held, open_holds)


def _waiting(connection: Connection) -> Iterator[Gauge]:
    def count(name: str, meaning: str, by: list[Column[Any]], *where: ColumnElement[bool]) -> Gauge:
        gauge = Gauge(name, meaning, *(column.name for column in by))
        for *labels, number in connection.execute(select(*by, func.count()).where(*where).group_by(*by)):
            gauge.values[tuple(labels)] = number
        return gauge

    pending = (approvals.c.status == Status.PENDING.value, approvals.c.expires_at > clock.now())
    yield count("approvals_waiting", "Calls that wait for a person.", [approvals.c.tenant], *pending)
    yield count(
        "unknown_outcomes",
        "Writes that may or may not have happened.",
        [operations.c.tenant, operations.c.state],
        # With the tenants named, the index is searched, and past operations are not read.
        operations.c.tenant.in_(select(heads.c.tenant)),
        operations.c.state.in_([State.UNKNOWN.value, State.NEEDS_PERSON.value]),
    )
    queued = hosted.c.due_at <= clock.now()
    yield count("runs_queued", "Hosted runs that wait for a worker.", [hosted.c.tenant], queued)
    yield count("switches", "Kill switches that are set.", [switches.c.tenant, switches.c.kind])
    unanswered = alerts.c.acknowledged_at.is_(None)
    yield count(
        "alerts_open", "Alerts that nobody has acknowledged.", [alerts.c.tenant, alerts.c.kind], unanswered
    )


def _drift(connection: Connection, vault: Vault) -> Gauge:
    drifted = Gauge("drifted", "What differs from the version that was approved.", "tenant", "kind")
    in_force = artifacts.c.state.in_([state.value for state in LIVE])
    marked = select(artifacts.c.tenant, artifacts.c.kind, artifacts.c.name)
    found = {tuple(row) for row in connection.execute(marked.where(in_force, artifacts.c.drift != "{}"))}
    for tenant, name in connection.execute(
        select(servers.c.tenant, servers.c.name).where(servers.c.noted != "[]")
    ).all():
        if (record := records.find(connection, vault, tenant, name)) and record.drift:
            found.add((tenant, Kind.MCP_SERVER.value, name))
    for tenant, kind, _ in found:
        drifted.values[tenant, Kind(kind).noun] += 1
    return drifted


def _record(connection: Connection, notary: Notary) -> Iterator[Gauge]:
    length = Gauge("audit_events", "The length of the audit chain.", "tenant")
    covered = Gauge("checkpoint_events", "Events that the last checkpoint signed here covers.", "tenant")
    signed = Gauge("checkpoint_timestamp_seconds", "When it was signed, or 0 if there is none.", "tenant")
    for tenant, seq in connection.execute(select(heads.c.tenant, heads.c.seq)):
        length.values[tenant,] = seq
        covered.values[tenant,], signed.values[tenant,] = _checkpoint(notary, tenant)
    yield from (length, covered, signed)


def _checkpoint(notary: Notary, tenant: str) -> tuple[int, float]:
    """One that cannot be read counts as none, and must not hide every other metric."""
    with suppress(Refusal, ValueError):
        if last := notary.latest(tenant):
            return last.seq, datetime.fromisoformat(last.time).timestamp()
    return 0, 0
