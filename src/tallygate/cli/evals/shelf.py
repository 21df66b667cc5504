"""A tenant's results, for every command that makes or reads them."""

from collections.abc import Callable, Iterable
from typing import Annotated, TypeVar

import typer

from tallygate.cli.runs import open_tenant
from tallygate.core.callers import COMMAND_LINE
from tallygate.evals import Recorded, Submission, failures, record
from tallygate.identity import tenants
from tallygate.models import Routes
from tallygate.models.dialects import Dialect
from tallygate.models.planning import Planner
from tallygate.models.routes import Route
from tallygate.runs import operator
from tallygate.store import Payloads
from tallygate.switches import Stopped

T = TypeVar("T")

Dataset = Annotated[str | None, typer.Option(help="Only this dataset.")]
Variant = Annotated[str | None, typer.Option(help="Only this variant.")]


class Shelf:
    def __init__(self, tenant: str | None) -> None:
        self.installation, self.tenant = open_tenant(tenant)
        self.database = self.installation.database
        self.payloads = Payloads(self.database, self.installation.vault)

    def failures_first(
        self, dataset: str, variant: str, cases: Iterable[T], id_of: Callable[[T], str]
    ) -> list[T]:
        with self.database.connect() as connection:
            still_open = failures.page(connection, self.tenant, dataset=dataset, variant=variant)
        return failures.replay_order(cases, still_open, id_of)

    def route(self, name: str, dialect: Dialect | None = None) -> Route:
        """Fails unless the tenant can use it."""
        with self.database.connect() as connection:
            routes = Routes(self.installation.deployment(connection))
            tenant = tenants.get(connection, self.tenant)
        return Planner(routes, operator(self.tenant), tenant, Stopped()).deployments(name, dialect)[0]

    def record(self, submission: Submission) -> Recorded:
        with self.database.transaction(self.tenant) as tx:
            return record(tx, self.payloads, COMMAND_LINE, submission)
