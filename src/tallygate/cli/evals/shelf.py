"""A tenant's results, for every command that makes or reads them."""

from collections.abc import Callable, Iterable
from typing import Annotated, TypeVar

import typer

from tallygate.cli.runs import open_tenant
from tallygate.core.callers import COMMAND_LINE
from tallygate.evals import Recorded, Submission, failures, record
from tallygate.store import Payloads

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

    def record(self, submission: Submission) -> Recorded:
        with self.database.transaction(self.tenant) as tx:
            return record(tx, self.payloads, COMMAND_LINE, submission)
