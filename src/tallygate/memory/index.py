"""Finds notes by keyed hashes of their words, so a search decrypts only what it returns.

The namespace is part of each hash. Nothing outside it can match, or sway the ranking.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import log

from sqlalchemy import ColumnElement, Connection, select

from tallygate.core import clock
from tallygate.memory.notes import Note, Row
from tallygate.memory.tables import notes, terms
from tallygate.memory.words import words_of
from tallygate.store import Secrets, Transaction

MAX_QUERY_WORDS = 64


@dataclass(frozen=True)
class Index:
    secrets: Secrets

    def add_words(self, tx: Transaction, note: Note) -> None:
        """Only a committed note has its words here."""
        words = words_of(f"{note.content.topic or ''} {note.content.text}", singly=True)
        self._add(tx, note.row, (self._term(note.row.namespace, word) for word in words))

    def add_sources(self, tx: Transaction, row: Row, sources: Iterable[str]) -> None:
        """`SERVER/TOOL` is also found by its server."""
        names = {name for source in sources for name in (source, source.partition("/")[0])}
        self._add(tx, row, (self._term(f"source/{tx.tenant}", name) for name in names))

    def from_source(self, tenant: str, source: str) -> ColumnElement[bool]:
        return notes.c.id.in_(
            select(terms.c.id).where(terms.c.term == self._term(f"source/{tenant}", source))
        )

    def search(self, connection: Connection, namespace: str, words: list[str], limit: int) -> list[str]:
        """The best first, and of equals the newest. A rare word counts for more."""
        wanted = [self._term(namespace, word) for word in words[:MAX_QUERY_WORDS]]
        postings = select(terms.c.term, terms.c.id).where(
            terms.c.term.in_(wanted), terms.c.expires_at > clock.now()
        )
        found = connection.execute(postings).all()
        matching = len({name for _, name in found})
        weights = {term: log(1 + matching / n) for term, n in Counter(term for term, _ in found).items()}
        scores: defaultdict[str, float] = defaultdict(float)
        for term, name in found:
            scores[name] += weights[term]
        return heapq.nlargest(limit, scores, key=lambda name: (scores[name], name))

    def overlaps(
        self, connection: Connection, namespace: str, words: list[str], ids: list[str]
    ) -> Counter[str]:
        """How many of `words` each of these notes has."""
        wanted = [self._term(namespace, word) for word in words]
        return Counter(
            connection.scalars(select(terms.c.id).where(terms.c.term.in_(wanted), terms.c.id.in_(ids)))
        )

    def _add(self, tx: Transaction, row: Row, hashes: Iterable[int]) -> None:
        tx.insert(terms, [(term, row.id, row.expires_at) for term in set(hashes)])

    def _term(self, scope: str, word: str) -> int:
        return int.from_bytes(self.secrets.digest("memory", f"{scope} {word}".encode())[:8], signed=True)
