"""Wires up the action pipeline."""

from collections.abc import Sequence
from typing import NamedTuple

from tallygate.actions import Directory, Journal, Pipeline, Relay, links, recovery
from tallygate.actions.builtins import Builtin, Varying
from tallygate.actions.conclusion import Conclusion
from tallygate.actions.delivery import Delivery
from tallygate.actions.executor import Executor
from tallygate.actions.judgement import Judge
from tallygate.actions.lookups import Lookups
from tallygate.actions.screening import Screening
from tallygate.actions.stops import Stops
from tallygate.actions.toolbox import Toolbox
from tallygate.actions.valves import Valves
from tallygate.actions.waiting import Waiting
from tallygate.app import confinement, servers
from tallygate.app.worker import Worker
from tallygate.approvals import Approvals
from tallygate.doors.admission import Admission
from tallygate.flow import Flow
from tallygate.guard import Guard, Sample
from tallygate.operations.tables import operations
from tallygate.policy import Policies
from tallygate.registry.readings import Examiner
from tallygate.store.owed import Owed
from tallygate.store.presence import Work
from tallygate.upstreams.credentials import Broker
from tallygate.upstreams.mcp import Pool
from tallygate.upstreams.mcp.notes import Sealer
from tallygate.upstreams.mcp.sharing import SharedSessions

SESSION_SWEEP_SECONDS = 1


class Controls(NamedTuple):
    policies: Policies
    flow: Flow
    guard: Guard
    approvals: Approvals


class Gate(NamedTuple):
    directory: Directory
    pipeline: Pipeline
    relay: Relay
    examiner: Examiner


def assemble(
    worker: Worker,
    admission: Admission,
    controls: Controls,
    broker: Broker,
    sample: Sample,
    builtins: Sequence[Builtin | Varying],
) -> Gate:
    policies, flow, guard, approvals = controls
    database, writer, payloads = worker.database, worker.writer, worker.payloads
    secrets = worker.installation.secrets
    directory, examiner = _servers(worker, admission, broker, sample)
    executor = Executor(directory, sample)
    journal = Journal(writer, worker.refusals, worker.tenants, secrets)
    lookups, screening, valves = Lookups(directory, journal, executor), Screening(guard, flow), Valves()
    judge = Judge(flow, approvals, payloads, secrets, worker.presence.worker)
    conclusion = Conclusion(screening, approvals, payloads, database, writer, Owed(writer))
    pipeline = Pipeline(
        tenants=worker.tenants,
        toolbox=Toolbox(directory, executor, policies, worker.tenants, worker.switches, builtins),
        flow=flow,
        guard=guard,
        lookups=lookups,
        valves=valves,
        judge=judge,
        waiting=Waiting(database, writer, approvals),
        delivery=Delivery(directory, lookups, valves),
        conclusion=conclusion,
        stops=Stops(judge, worker.refusals),
        journal=journal,
        writer=writer,
        secrets=secrets,
    )
    recovering = recovery.Recovery(database, payloads, directory, lookups)
    worker.presence.kinds.append(Work(operations.c.worker, conclusion.owed, recovering.take_over))
    worker.every(recovery.ROUND_SECONDS, recovering.round)
    worker.at_exit(recovering.close)
    relay = Relay(directory, journal, executor, screening, worker.tenants)
    return Gate(directory, pipeline, relay, examiner)


def _servers(
    worker: Worker, admission: Admission, broker: Broker, sample: Sample
) -> tuple[Directory, Examiner]:
    launch = confinement.launcher(worker.installation, worker.writer, worker.refusals)
    catalog, examiner = servers.assemble(worker, admission, broker, launch, sample)
    shared = SharedSessions(worker.database, Sealer(worker.installation.secrets))
    pool = Pool(worker.egress, broker, shared, launch)
    held = links.Links(catalog, worker.switches, pool)
    worker.every(links.TICK_SECONDS, held.keep_fresh)
    worker.every(SESSION_SWEEP_SECONDS, pool.sweep)
    worker.at_exit(held.close)
    return Directory(catalog, held, worker.switches), examiner
