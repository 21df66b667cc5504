"""Adding and searching, for the API, the hub and the command line alike."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from sqlalchemy import Connection

from tallygate import poisoning
from tallygate.config.knowledge import Embeddings, Knowledge
from tallygate.core.callers import Caller
from tallygate.core.errors import Refusal
from tallygate.core.labels import DataClass
from tallygate.egress import malware
from tallygate.knowledge import documents, extraction, hits, ranking, uploads
from tallygate.knowledge.access import Reader
from tallygate.knowledge.drafts import Draft, draft_of
from tallygate.knowledge.formats.content import Job
from tallygate.knowledge.uploads import Upload
from tallygate.knowledge.vectors import Vectors, fused
from tallygate.knowledge.views import Version
from tallygate.store import Database, Secrets, Transaction

#: Takes who pays, a model route and texts.
Embed = Callable[[Caller, str, Sequence[str]], Awaitable[list[bytes]]]

#: In each worker. A tenant's searches never take all of the database's threads.
FILES_AT_ONCE = 2
SEARCHES_AT_ONCE_PER_TENANT = 2


def note_hits(tx: Transaction, found: hits.Results) -> None:
    poisoning.note_hits(tx, poisoning.Store.KNOWLEDGE, [hit.document for hit in found.results])


class KnowledgeBase:
    def __init__(self, database: Database, secrets: Secrets, embed: Embed | None) -> None:
        self._secrets = secrets
        self.database = database
        self.vectors = Vectors()
        self._embed = embed
        self._parsing = asyncio.Semaphore(FILES_AT_ONCE)
        self._searching = defaultdict[str, asyncio.Semaphore](
            partial(asyncio.Semaphore, SEARCHES_AT_ONCE_PER_TENANT)
        )

    async def add(self, caller: Caller, settings: Knowledge, upload: Upload, data: bytes) -> Version:
        """No parser sees a file before its size, origin, type and the malware scan have let it through."""
        uploads.check_size(settings.max_file_megabytes, len(data))
        signed = await asyncio.to_thread(uploads.check_origin, settings, upload, data)
        kind = uploads.format_of(settings, upload)
        if settings.clamd:
            await malware.check(settings.clamd, data)
        job = Job(kind, upload.encoding, settings.ocr, extraction.seconds_for(kind, settings.ocr))
        async with self._parsing:
            content = await extraction.extract(job, data)
            draft = await asyncio.to_thread(
                draft_of, self._secrets, caller.tenant, upload, kind, data, signed, content
            )
        if settings.embeddings:
            draft = await self._embedded(caller, settings.embeddings, draft)
        return await self.database.write(
            caller.tenant, lambda tx: documents.add(tx, caller.actor, settings, draft)
        )

    async def search(self, caller: Caller, reader: Reader, search: hits.Search) -> hits.Results:
        """`caller` pays for the query's vector."""
        settings, vector, degraded = reader.settings.embeddings, None, None
        if settings and self._embed:
            try:
                [vector] = await self._embed(caller, settings.model, [search.query])
            except Refusal as refusal:
                degraded = refusal.code

        def find(connection: Connection) -> list[hits.Hit]:
            scores = ranking.rank(connection, reader, search.query, search.source)
            if settings and vector:
                nearest = self.vectors.nearest(connection, reader, settings, vector, search.source)
                scores = fused(scores, nearest)
            return hits.best(connection, reader, scores, search.limit)

        async with self._searching[reader.tenant]:
            return hits.Results(results=await self.database.read(find), degraded=degraded)

    async def filter(self, reader: Reader, candidates: hits.Candidates) -> hits.Results:
        found = await self.database.read(lambda db: hits.named(db, reader, candidates.passages))
        return hits.Results(results=found)

    async def check_quote(self, reader: Reader, quote: hits.Quote) -> hits.QuoteCheck:
        return await self.database.read(lambda connection: hits.check(connection, reader, quote))

    async def _embedded(self, caller: Caller, settings: Embeddings, draft: Draft) -> Draft:
        document = await self.database.read(lambda db: documents.find(db, caller.tenant, draft.upload))
        held = draft.upload.data_class or DataClass(document.data_class if document else DataClass.INTERNAL)
        has_secret = any(finding.kind == "secret" for finding in draft.findings)
        if self._embed is None or has_secret or held.rank > settings.clearance.rank:
            return draft
        embedded = draft._replace(embedded_with=settings.model)
        if document and await self.database.read(lambda db: documents.repeated(db, document, embedded)):
            return embedded
        texts = [f"{draft.title}\n{piece.heading}\n{piece.text}" for piece in draft.pieces]
        return embedded._replace(vectors=await self._embed(caller, settings.model, texts))
