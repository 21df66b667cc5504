"""The servers that a command names, behind the API."""

from functools import partial
from typing import TYPE_CHECKING

from tallygate.cli.mode import route
from tallygate.cli.servers.proposal import Proposal
from tallygate.core.errors import NotFound, Refusal
from tallygate.registry.reports import Review, Summary

if TYPE_CHECKING:
    from tallygate.cli.api import Api


class Servers:
    def __init__(self, api: "Api", which: str) -> None:
        tenant, one, name = which.partition("/")
        self._api = api
        self._names = [name] if one else [server.name for server in api.items(Summary, "/servers")]
        if not self._names:
            raise NotFound(f"{tenant!r} has no servers")

    def review(self) -> dict[str, Review | Refusal]:
        return {name: self._read(name) for name in self._names}

    def propose(self, *, last_review: bool) -> dict[str, Proposal | Refusal]:
        proposals: dict[str, Proposal | Refusal] = {}
        for name in self._names:
            earlier = self._last_review(name) if last_review else None
            report = earlier or self._read(name)
            pin = partial(self._api.post, Summary, route("servers", name, "approve"))
            proposals[name] = report if isinstance(report, Refusal) else Proposal(report, bool(earlier), pin)
        return proposals

    def withdraw(self, tools: list[str] | None, *, contracts: bool) -> list[Summary]:
        return [
            self._api.post(Summary, route("servers", name, "withdraw"), tool=tools, contracts=contracts)
            for name in self._names
        ]

    def _last_review(self, name: str) -> Review | None:
        return next(iter(self._api.items(Review, route("servers", name, "reviews"))), None)

    def _read(self, name: str) -> Review | Refusal:
        try:
            return self._api.post(Review, route("servers", name, "review"))
        except Refusal as refusal:
            return refusal
