"""Running totals, and who pays for a call."""

from collections import defaultdict
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from tallygate.budget.tables import accounts
from tallygate.config.switches import Kind
from tallygate.core import clock
from tallygate.core.callers import Caller, Caps
from tallygate.identity import Tenant
from tallygate.store import Transaction
from tallygate.store.documents import Documents

TENANT = "tenant"


class Payer(NamedTuple):
    #: `tenant`, `key/ID`, `user/FINGERPRINT` or `tool/SERVER/NAME`.
    subject: str
    caps: Caps
    #: False where passing the hourly cap only raises an alert.
    enforce_hour: bool = True

    @property
    def label(self) -> str:
        return f"this {self.subject.partition('/')[0]}"


def payers(tenant: Tenant, caller: Caller) -> list[Payer]:
    """Keys and users are counted even with no cap, so that a cap set later sees what they have spent."""
    found = [Payer(TENANT, tenant.caps, tenant.settings.spend_guard == "enforce")]
    if caller.key:
        found.append(Payer(f"key/{caller.key}", caller.key_caps))
    if caller.user:
        found.append(Payer(f"user/{caller.actor.user}", tenant.user_caps(caller.user)))
    elif caller.may_name_user:
        # Or leaving the name out would be a way around the cap on each user.
        found.append(Payer(f"user/unnamed/{caller.key}", tenant.user_caps("*")))
    return found


def about(subject: str) -> dict[Kind, str]:
    """For an alert. The key that happens to cross a wider cap need not be the one that spent it."""
    sort, _, name = subject.partition("/")
    return {Kind.KEY: name} if sort == "key" else {}


class Account(msgspec.Struct, omit_defaults=True):
    month_start: int = 0
    month: int = 0
    calls: int = 0
    held: int = 0
    hour: int = 0
    #: (minute, amount), oldest first. They add up to `hour`.
    minutes: list[tuple[int, int]] = []
    #: For each kind of traffic, the time in nanoseconds at which its token bucket is full again.
    full_at: dict[str, int] = {}
    #: For a tool with a quota: the day, and its calls on that day.
    quota: tuple[int, int] = (0, 0)

    def advance(self, now: int) -> None:
        """A minute counts until all of it is an hour old, so no window of 60 minutes is ever undercounted."""
        start, _ = clock.month_bounds(now // clock.DAY)
        if start > self.month_start:
            self.month_start, self.month, self.calls = start, 0, 0
        while self.minutes and leaves_window_at(self.minutes[0][0]) <= now:
            self.hour -= self.minutes.pop(0)[1]

    def spend(self, amount: int, now: int) -> None:
        self.calls += 1
        self.month += amount
        self.hour += amount
        minute = now // clock.MINUTE
        if self.minutes and self.minutes[-1][0] >= minute:
            minute, earlier = self.minutes.pop()
            amount += earlier
        self.minutes.append((minute, amount))


def leaves_window_at(minute: int) -> int:
    return (minute + 1) * clock.MINUTE + clock.HOUR


class Accounts(Documents[Account]):
    table = accounts
    shape = Account

    def opened(self, document: Account) -> None:
        document.advance(self.tx.now)


def carry_over(tx: Transaction, subject: str, amount: int) -> None:
    """Counts what was spent elsewhere this month, unless the account has been used here."""
    account = tx.part(Accounts)[subject]
    account.month = account.month or amount


def read(connection: Connection, tenant: str, subject: str = TENANT) -> Account:
    return _current(Accounts.read(connection, tenant, subject))


def of_tenants(connection: Connection) -> defaultdict[str, Account]:
    """Each tenant's own, in one query."""
    query = select(accounts.c.tenant, accounts.c.totals).where(accounts.c.subject == TENANT)
    return defaultdict(Account, {tenant: _current(totals) for tenant, totals in connection.execute(query)})


def _current(totals: str) -> Account:
    account = msgspec.json.decode(totals, type=Account)
    account.advance(clock.now())
    return account
