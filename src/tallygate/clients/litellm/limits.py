"""Fits LiteLLM's budgets and lists of models to the gateway's, always on the side of less."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import ROUND_DOWN, Decimal

from tallygate.clients.litellm.blocks import Block, Remark
from tallygate.clients.litellm.prices import plain
from tallygate.clients.litellm.reasons import why_not
from tallygate.clients.litellm.routes import Routing
from tallygate.core import wildcards
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.core.money import MAX_AMOUNT

_DAYS = {"s": 1 / 86_400, "m": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "mo": 30}
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "7d", "monthly": "30d"}
_EVERY_MODEL = {"*", "all-proxy-models", "all-team-models"}
#: What decides who may call what, or for how much, and has no counterpart.
_UNENFORCEABLE = (
    *("model_max_budget", "organization_id", "project_id", "team_member_budget_id", "allowed_ips"),
    *("enforced_params", "guardrails", "policies", "aliases", "model_aliases"),
)
#: These have no counterpart either, but only slow down what a budget or a request rate bounds.
_THROTTLES = ("tpm_limit", "tpd_limit", "max_parallel_requests", "model_rpm_limit", "model_tpm_limit")


@dataclass
class Limits:
    monthly: Decimal | None = None
    #: Spent in the budget's current period.
    spent: Decimal = Decimal(0)
    requests: int | None = None
    #: None allows all.
    models: list[str] | None = None
    #: It has a budget that is never renewed.
    once: bool = False
    #: Why its keys must not work until the operator says so.
    pauses: list[str] = field(default_factory=list)
    throttles: list[str] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def caps(self) -> Json:
        caps = {"requests_per_minute": self.requests} if self.requests else {}
        return caps if self.monthly is None else {"monthly_budget": plain(self.monthly), **caps}


def read(row: Block, routing: Routing) -> Limits:
    """Of a key, a team, a user, a team's member, or the whole proxy."""
    limits, linked = Limits(), row.block("litellm_budget_table")
    spent = row.number("spend") or Decimal(0)
    windows = [row.part(row.at("budget_limits"), window) for window in row.items("budget_limits")]
    for block in (row, linked, *windows):
        _budget(block, spent, limits)
    rates = [int(rate) for block in (row, linked) if (rate := block.number("rpm_limit")) is not None]
    limits.requests = min(rates, default=None)
    limits.models = narrowest(_models(row, "models", routing), _models(linked, "allowed_models", routing))
    limits.pauses = list(_held(row, linked))
    if limits.requests == 0:
        limits.pauses.append("its rpm_limit is 0")
    for block in (row, linked, row.block("metadata")):
        for name in filter(block.has, _THROTTLES):
            value = block.take(name)
            block.leave(name, why_not(name))
            limits.throttles.append(name)
            if 0 in (value.values() if isinstance(value, dict) else [value]):
                limits.pauses.append(f"its {name} of 0 cannot be enforced")
    return limits


def narrowest(*lists: list[str] | None) -> list[str] | None:
    """The names and patterns that every list allows."""
    given = [names for names in lists if names is not None]
    if not given:
        return None
    candidates = dict.fromkeys(name for names in given for name in names)
    return [name for name in candidates if all(wildcards.best_match(names, name) for names in given)]


def _budget(block: Block, spent: Decimal, limits: Limits) -> None:
    amount, period = block.number("max_budget"), block.text("budget_duration")
    if amount is None:
        return
    amount = min(amount, Decimal(MAX_AMOUNT))
    if not period:
        monthly, limits.once = max(amount - spent, Decimal(0)), True
        note = f"it was never renewed, so what is left, {plain(monthly)}, becomes the monthly budget"
    else:
        found = re.fullmatch(r"([1-9]\d{0,8})\s*(mo|[smhdw])", _NAMED.get(period, period))
        if found is None:
            raise Refusal(f"{block.at('budget_duration')} should be like 30d, 1mo or 24h")
        days = int(found[1]) * _DAYS[found[2]]
        monthly = (amount / math.ceil(days / 31)).quantize(Decimal("1e-6"), ROUND_DOWN)
        limits.spent = min(spent, monthly)
        note = "" if 28 <= days <= 31 else f"{plain(amount)} every {period} becomes {plain(monthly)} a month"
    limits.monthly = monthly if limits.monthly is None else min(monthly, limits.monthly)
    limits.notes += [Remark(block.at("max_budget"), note)] if note else []


def _models(block: Block, setting: str, routing: Routing) -> list[str] | None:
    """To LiteLLM, an empty list allows everything."""
    names = block.names(setting)
    if not names or _EVERY_MODEL.intersection(names):
        return None
    known = []
    for name in (member for given in names for member in routing.groups.get(given, [given])):
        if "${" not in name and ("*" in name or wildcards.best_match(routing.models, name)):
            known.append(name)
        elif name != "no-default-models":
            block.leave(
                f"{setting}.{name}", "it is no route here, and no access group of a config that is given"
            )
    aliases = [alias for alias, name in routing.aliases.items() if wildcards.best_match(known, name)]
    return list(dict.fromkeys(known + aliases))


def _held(row: Block, linked: Block) -> Iterator[str]:
    if row.take("blocked") not in (None, False):
        yield "it is blocked"
    if row.take("budget_id") and not linked.take("budget_id"):
        yield "the export does not have the budget that its budget_id names"
    for block in (row, linked, row.block("metadata"), row.block("litellm_model_table")):
        yield from (f"its {name} cannot be enforced" for name in _UNENFORCEABLE if block.take(name))
    if row.block("metadata").take("scim_active") is False:
        yield "it was deactivated"
