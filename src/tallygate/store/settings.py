"""Reads and writes facts about the whole deployment."""

from sqlalchemy import Connection, select

from tallygate.store.tables import settings
from tallygate.store.transaction import Transaction


def get(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(select(settings.c.value).where(settings.c.name == name))
    return value


def put(tx: Transaction, name: str, value: str) -> None:
    tx.upsert(settings, name=name, value=value)
