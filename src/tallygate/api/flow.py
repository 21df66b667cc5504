"""A run's labels."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter

from tallygate.api.access import require
from tallygate.core import clock
from tallygate.core.callers import Caller, Scope
from tallygate.core.labels import DataClass, Trust
from tallygate.doors.admission import Admission
from tallygate.flow import Flow
from tallygate.runs import records
from tallygate.store import Database


@dataclass(frozen=True)
class SourceLabel:
    source: str
    trust: Trust
    data_class: DataClass
    #: Null where there is no limit.
    purposes: list[str] | None
    destinations: list[str] | None
    expires_at: str | None


@dataclass(frozen=True)
class RunLabels:
    tainted: bool
    data_class: DataClass
    public_input: bool
    labels: list[SourceLabel]


def router(admission: Admission, flow: Flow, database: Database) -> APIRouter:
    routes = APIRouter(prefix="/runs", tags=["runs"])
    access = require(admission, Scope.RUNS)

    @routes.get("/{run_id}/labels")
    async def show_labels(caller: Annotated[Caller, access], run_id: str) -> RunLabels:
        """What a run, and the runs above and below it, have read. What detectors found is not shown."""
        held = await database.read(
            lambda db: flow.labels(db, caller.tenant, records.get(db, caller, run_id).id)
        )
        shown = [
            SourceLabel(
                label.source,
                label.trust,
                label.data_class,
                label.purposes,
                label.destinations,
                clock.iso(label.expires_at) if label.expires_at else None,
            )
            for label in held.entries
        ]
        return RunLabels(held.tainted, held.data_class, held.public_input, shown)

    return routes
