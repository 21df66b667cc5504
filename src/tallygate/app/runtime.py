"""Wires up hosted agents."""

from dataclasses import replace
from pathlib import Path

from tallygate import api
from tallygate.app.gate import Gate
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.config import Config
from tallygate.core.callers import CONFIG_FILE
from tallygate.doors.admission import Admission
from tallygate.models import ModelCalls
from tallygate.runs import Lifecycle, RunTokens
from tallygate.runtime import Desk, catalog, retention
from tallygate.runtime.log import Log
from tallygate.runtime.runner import Runner
from tallygate.runtime.scheduler import PACE_SECONDS, Scheduler
from tallygate.runtime.tables import hosted
from tallygate.store import Cached, Transaction
from tallygate.store.presence import Work

FORGET_SECONDS = 2


def assemble(worker: Worker, admission: Admission, model_calls: ModelCalls, gate: Gate) -> None:
    changes, installation = worker.changes, worker.installation
    desk = Desk(Lifecycle(installation.secrets, installation.vault), worker.payloads)
    worker.routers.append(lambda: api.run_events.router(admission, changes, desk))
    agents = Cached(changes, catalog.pinned, catalog.TOPIC)
    # In the doors' cache, the token of each run that has come to rest would stay in memory.
    tokens = RunTokens(changes, installation.secrets, admission.keys)
    worker.every(FORGET_SECONDS, tokens.forget)
    runner = Runner(
        Log(worker.payloads), agents, replace(admission, run_tokens=tokens), model_calls, gate.pipeline
    )
    scheduler = Scheduler(changes, worker.writer, worker.presence.worker, runner)
    # After the pipeline's kind, so a dead worker's writes are known to be lost before its runs go on.
    worker.presence.kinds.append(Work(hosted.c.worker, scheduler.owed, scheduler.take_over))
    worker.every(PACE_SECONDS, scheduler.dispatch)
    worker.every(PACE_SECONDS, scheduler.wake)
    worker.every(retention.SWEEP_SECONDS, lambda: retention.sweep(worker.database))
    worker.at_exit(scheduler.close)


def apply(installation: Installation, tx: Transaction, config: Config, folder: Path) -> None:
    """For one tenant, which `config` may no longer declare."""
    tenant = config.tenants.get(tx.tenant)
    catalog.declare(tx, CONFIG_FILE, tenant.agents if tenant else {})
