"""Opens and closes holds inside a transaction. Closing one writes its usage row and its audit event."""

from collections.abc import Sequence

import msgspec

from tallygate import audit
from tallygate.alerts import raise_alert
from tallygate.budget.accounts import Account, Accounts, Payer, about
from tallygate.budget.tables import holds, usage
from tallygate.core import clock
from tallygate.core.callers import Actor
from tallygate.core.jsonio import Json
from tallygate.core.money import to_text
from tallygate.store import Transaction
from tallygate.store.owed import AlreadyClosed

WARN_AT_PERCENT = 80


class Call(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One attempt at one provider."""

    id: str
    tenant: str
    started: int
    actor: Actor
    payers: Sequence[Payer]
    key: str | None = None
    user: str | None = None
    run: str | None = None
    feature: str | None = None
    api: str
    route: str
    provider: str
    model: str


class Tokens(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The buckets do not overlap, except that `reasoning` is a part of `output`."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    output: int = 0
    reasoning: int = 0
    web_searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.cache_write_long


class Outcome(msgspec.Struct, frozen=True, gc=False):
    #: ok, failed, interrupted (the client left) or abandoned (the worker died).
    status: str
    tokens: Tokens = Tokens()
    cost: int = 0
    #: The provider did not say what the call used.
    estimated: bool = False
    http_status: int | None = None


class _Books:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.opened: list[tuple[object, ...]] = []
        self.closed: list[str] = []
        self.usage: list[tuple[object, ...]] = []

    def flush(self) -> None:
        self.tx.insert(holds, self.opened)
        if self.tx.delete(holds, self.closed) != len(self.closed):
            raise AlreadyClosed
        self.tx.insert(usage, self.usage)


def open_hold(tx: Transaction, worker: str, call: Call, amount: int) -> None:
    accounts = tx.part(Accounts)
    for payer in call.payers:
        accounts[payer.subject].held += amount
    tx.part(_Books).opened.append((call.id, worker, amount, msgspec.json.encode(call).decode()))


def release(tx: Transaction, call: Call, held: int) -> None:
    """Closes the hold of a call that was never made."""
    accounts = tx.part(Accounts)
    for payer in call.payers:
        accounts[payer.subject].held -= held
    tx.part(_Books).closed.append(call.id)


def settle(tx: Transaction, call: Call, held: int, outcome: Outcome, more: Json | None = None) -> None:
    release(tx, call, held)
    cost, tokens = outcome.cost, outcome.tokens
    accounts = tx.part(Accounts)
    for payer in call.payers:
        account = accounts[payer.subject]
        account.spend(cost, tx.now)
        _warn_near_caps(tx, payer, account, cost)
    if cost > held:
        message = f"{call.provider} billed {to_text(cost)} on {call.route}, over the hold of {to_text(held)}"
        raise_alert(tx, "budget.overrun", message, occasion=f"{call.provider}/{tx.now // clock.HOUR}")
    tx.part(_Books).usage.append(
        (
            *(call.tenant, call.id, call.started, call.key, call.user, call.actor.agent, call.run),
            *(call.feature, call.api, call.route, call.provider, call.model),
            *msgspec.structs.astuple(tokens),
            *(cost, outcome.estimated, max(tx.now - call.started, 0), outcome.status, outcome.http_status),
        )
    )
    detail = {
        "call": call.id,
        "cost_nano": cost,
        "model": call.model,
        "provider": call.provider,
        **(more or {}),
    }
    reasons = ("estimated",) if outcome.estimated else ()
    audit.record(
        tx,
        call.actor,
        "model.call",
        outcome.status,
        resource=call.route,
        run=call.run,
        reasons=reasons,
        detail=detail,
    )


def _warn_near_caps(tx: Transaction, payer: Payer, account: Account, cost: int) -> None:
    month, hour = payer.caps.month, payer.caps.hour
    if month and account.month * 100 >= month * WARN_AT_PERCENT > (account.month - cost) * 100:
        message = (
            f"{payer.subject} has spent {to_text(account.month)} of its monthly budget of {to_text(month)}"
        )
        raise_alert(
            tx,
            "budget.warning",
            message,
            occasion=f"{payer.subject}/{month}/{account.month_start}",
            about=about(payer.subject),
        )
    if hour and account.hour * 100 >= hour * WARN_AT_PERCENT:
        message = f"{payer.subject} has spent {to_text(account.hour)} of its hourly cap of {to_text(hour)}"
        occasion = f"{payer.subject}/{hour}/{tx.now // clock.HOUR}"
        if (account.hour - cost) * 100 < hour * WARN_AT_PERCENT:
            raise_alert(tx, "spend_guard.warning", message, occasion=occasion, about=about(payer.subject))
        if account.hour > hour and not payer.enforce_hour:
            raise_alert(
                tx,
                "spend_guard.tripped",
                f"{message}, which is not enforced",
                occasion=occasion,
                about=about(payer.subject),
            )
