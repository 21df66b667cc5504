"""The full-text index: FTS5 on SQLite, and GIN over a tsvector on PostgreSQL.

It only says which of a reader's passages have some tokens. The databases' own ranking is not used: its
statistics cover every row, so a score would tell of documents that the reader may not see.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, text, update

from tallygate.core import jsonio
from tallygate.core.labels import DataClass
from tallygate.knowledge import words
from tallygate.knowledge.access import Reader
from tallygate.knowledge.tables import passages
from tallygate.store import Transaction
from tallygate.store.row_security import PASSAGES_VIEW

#: A passage must have one token of each clause.
Clauses = Sequence[Sequence[str]]

_FILTER = "p.secrecy <= :clearance AND p.effective_from <= :now AND p.effective_until > :now"
_SQLITE = text(f"""
    SELECT (SELECT group_concat(id) FROM (
        SELECT p.id FROM knowledge_words(wanted.value) AS w
        CROSS JOIN knowledge_passages AS p INDEXED BY knowledge_words_filter ON p.id = w.rowid
        WHERE {_FILTER} AND (p.agents IS NULL OR instr(p.agents, :agent) > 0)
        LIMIT :most
    )) FROM json_each(:wanted) AS wanted ORDER BY wanted.key""")  # noqa: S608
_POSTGRESQL = text(f"""
    SELECT (SELECT string_agg(CAST(id AS text), ',') FROM (
        SELECT p.id FROM {PASSAGES_VIEW} AS p
        WHERE array_to_tsvector(string_to_array(p.tags || p.terms, ' ')) @@ wanted.value
        AND p.tags IS NOT NULL AND {_FILTER} AND (p.agents IS NULL OR strpos(p.agents, :agent) > 0)
        LIMIT :most
    ) AS found) FROM unnest(CAST(:wanted AS tsquery[])) WITH ORDINALITY AS wanted(value, key)
    ORDER BY wanted.key""")  # noqa: S608
# With a parameter for each id, the statement would be a new one every time.
_TERMS = "SELECT id, terms FROM knowledge_passages WHERE id "
_SQLITE_TERMS = text(_TERMS + "IN (SELECT value FROM json_each('[' || :ids || ']'))")  # noqa: S608
_POSTGRESQL_TERMS = text(_TERMS + "= ANY (CAST('{' || :ids || '}' AS bigint[]))")


def enter(tx: Transaction, document: Row[Any], version: Row[Any]) -> None:
    """Puts a version in the index, or brings its entries up to date with the document's access."""
    users = [""] if document.users is None else filter(None, {*document.users, document.owner})
    tags = [
        words.tag(tx.tenant, "source", document.source),
        *(words.tag(tx.tenant, "user", u) for u in users),
    ]
    entry = {
        "tags": " ".join(tags),
        "agents": None if document.agents is None else _listed(*document.agents),
        "secrecy": DataClass(document.data_class).rank,
        "effective_from": version.effective_from,
        "effective_until": version.effective_until,
    }
    tx.connection.execute(update(passages).where(passages.c.version == version.id).values(entry))


def enter_copied(connection: Connection) -> None:
    """For passages that were inserted with their tags. SQLite's triggers see only updates and deletes."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(
            "INSERT INTO knowledge_words (rowid, tags, terms)"
            " SELECT id, tags, terms FROM knowledge_passages WHERE tags IS NOT NULL"
        )


def leave(tx: Transaction, version_id: str) -> None:
    tx.connection.execute(update(passages).where(passages.c.version == version_id).values(tags=None))


class View:
    """The part of the index that one reader may see."""

    def __init__(self, connection: Connection, reader: Reader, source: str | None) -> None:
        self._connection = connection
        self._sqlite = connection.dialect.name == "sqlite"
        self._tags = [[words.tag(reader.tenant, "user", user) for user in {"", reader.user or ""}]]
        if source is not None:
            self._tags.append([words.tag(reader.tenant, "source", source)])
        # A tab is in no list, so a reader with no agent gets only what is open to all agents.
        agent = _listed(reader.agent) if reader.agent else "\t"
        self._values = {"clearance": reader.clearance.rank, "now": reader.now, "agent": agent}
        if not self._sqlite:
            # With a LIMIT, the planner would bet on reading every tenant's rows.
            connection.exec_driver_sql("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")

    def having(self, clauses: Clauses, most: int) -> list[int]:
        return self.having_each([clauses], most)[0]

    def having_each(self, questions: Sequence[Clauses], most: int) -> list[list[int]]:
        """In one statement."""
        either, both = (" OR ", " AND ") if self._sqlite else (" | ", " & ")
        wanted = [
            both.join(f"({either.join(clause)})" for clause in (*clauses, *self._tags))
            for clauses in questions
        ]
        listed = jsonio.encode(wanted).decode() if self._sqlite else wanted
        values = {**self._values, "wanted": listed, "most": most}
        answers = self._connection.scalars(_SQLITE if self._sqlite else _POSTGRESQL, values)
        return [list(map(int, found.split(","))) if found else [] for found in answers]

    def terms_of(self, found: Sequence[int]) -> dict[int, str]:
        statement = _SQLITE_TERMS if self._sqlite else _POSTGRESQL_TERMS
        return dict(self._connection.execute(statement, {"ids": ",".join(map(str, found))}).all())


def _listed(*names: str) -> str:
    """No name has a line end or a tab in it."""
    return "\n" + "".join(f"{name}\n" for name in names)
