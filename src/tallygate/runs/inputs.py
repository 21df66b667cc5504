"""The request that a run began with, kept encrypted until the run is over."""

import msgspec
from sqlalchemy import ColumnElement, Connection, and_

from tallygate.core.ids import first_id
from tallygate.runs.records import Run
from tallygate.store import Transaction, Vault
from tallygate.store.tables import sealed

_PREFIX = "run-input"


class Input(msgspec.Struct, frozen=True):
    text: str
    #: Then a model may have written it, so it is not the user's word.
    from_run_token: bool


def keep(vault: Vault, tx: Transaction, run: Run, given: Input) -> None:
    vault.put(tx, _name(run), msgspec.json.encode(given))


def read(vault: Vault, connection: Connection, run: Run) -> Input | None:
    stored = vault.get(connection, run.tenant, _name(run))
    return None if stored is None else msgspec.json.decode(stored, type=Input)


def erase(vault: Vault, tx: Transaction, run: Run) -> None:
    vault.delete(tx, _name(run))


def expired(now: int) -> ColumnElement[bool]:
    """Picks the vault's rows that hold inputs of expired runs."""
    name = sealed.c.name
    return and_(name.startswith(_PREFIX), name >= first_id(_PREFIX, 0), name < first_id(_PREFIX, now))


def _name(run: Run) -> str:
    """Names sort by expiry, so those that are due form one range."""
    return f"{first_id(_PREFIX, run.expires_at)}/{run.id}"
