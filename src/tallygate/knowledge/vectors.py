"""Finds the passages nearest to a query's vector, among those that the reader may see."""

from heapq import nlargest
from typing import Any

from sqlalchemy import Connection, select

from tallygate.config.knowledge import Embeddings
from tallygate.knowledge.access import Reader
from tallygate.knowledge.hits import PUBLISHED
from tallygate.knowledge.ranking import CANDIDATES
from tallygate.knowledge.tables import documents, passages, versions

#: In each worker. Vectors beyond it are read from the database for every search.
MAX_CACHED_BYTES = 512 * 2**20
#: Of reciprocal rank fusion: the higher, the less a first place counts over a tenth.
_FUSION = 60


class Vectors:
    """A version never changes, so its vectors can be kept. Which versions count is read for each search."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._held: dict[str, tuple[list[int], bytes]] = {}
        self._bytes = 0

    def nearest(
        self, connection: Connection, reader: Reader, settings: Embeddings, query: bytes, source: str | None
    ) -> dict[int, float]:
        import numpy

        wanted = PUBLISHED.add_columns(versions.c.id).where(
            documents.c.tenant == reader.tenant, versions.c.embedded_with == settings.model
        )
        direction: Any = numpy.frombuffer(query, numpy.float32)
        ids: list[int] = []
        cosines = []
        for row in connection.execute(wanted).all():
            if source in (None, row.source) and reader.may_read(row):
                its_ids, matrix = self._of(connection, row.id)
                # A route may since lead to a model with another number of dimensions.
                if len(matrix) == len(its_ids) * len(query):
                    ids += its_ids
                    cosines.append(
                        numpy.frombuffer(matrix, numpy.float32).reshape(-1, len(direction)) @ direction
                    )
        if not ids:
            return {}
        every = numpy.concatenate(cosines)
        best = numpy.argpartition(-every, min(CANDIDATES, len(ids) - 1))[:CANDIDATES]
        return {ids[at]: float(every[at]) for at in best if every[at] >= settings.min_similarity}

    def _of(self, connection: Connection, version_id: str) -> tuple[list[int], bytes]:
        held = self._held
        if (found := held.get(version_id)) is None:
            query = select(passages.c.id, passages.c.vector).where(passages.c.version == version_id)
            rows = connection.execute(query).all()
            found = [row.id for row in rows], b"".join(row.vector for row in rows)
            if self._bytes + len(found[1]) <= MAX_CACHED_BYTES:
                held[version_id] = found
                self._bytes += len(found[1])
        return found


def fused(*rankings: dict[int, float]) -> dict[int, float]:
    """Scores of different kinds cannot be added, but places can."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for place, passage in enumerate(nlargest(CANDIDATES, ranking, key=ranking.__getitem__)):
            scores[passage] = scores.get(passage, 0) + _FUSION / (_FUSION + place)
    return scores
