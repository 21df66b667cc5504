"""A tenant's results, for every command that makes some."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from tallygate.api import evals as evals_api
from tallygate.cli.gateway import reach
from tallygate.evals import Recorded, Submission, failures

T = TypeVar("T")


class Shelf:
    def __init__(self, tenant: str | None) -> None:
        self.gateway = reach(tenant)

    def check(self) -> None:
        """Has a wrong key or tenant refused before the work whose results it could not store."""
        self.gateway.ask(evals_api.list_eval_runs, limit=1)

    def failures_first(
        self, dataset: str, variant: str, cases: Iterable[T], id_of: Callable[[T], str]
    ) -> list[T]:
        still_open = self.gateway.items(evals_api.list_eval_failures, dataset=dataset, variant=variant)
        return failures.replay_order(cases, still_open, id_of)

    def record(self, submission: Submission) -> Recorded:
        return self.gateway.ask(evals_api.record_eval_run, submission)
