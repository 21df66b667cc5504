"""Passages as a reader gets them. Every one leaves through here, and is checked against the tables."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from heapq import nlargest
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, select

from tallygate.config.fields import Section
from tallygate.config.knowledge import Source, SourceTrust
from tallygate.core import clock
from tallygate.core.errors import NotFound, quoted
from tallygate.core.labels import DataClass
from tallygate.knowledge.access import Line, Reader
from tallygate.knowledge.tables import documents, passages, versions
from tallygate.knowledge.views import Dates, dates_of

MAX_RESULTS = 50
_WEIGHTS = {"low": 0.7, "normal": 1.0, "high": 1.2}
_STALE_WEIGHT = 0.8
_UNLISTED = Source()
_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")

PassageId = Annotated[str, Field(max_length=100, pattern=r"^[!-~]*$")]

#: What `Reader.may_read` needs.
_ACCESS = select(
    *documents.c["source", "owner", "users", "agents", "data_class"],
    *versions.c["effective_from", "effective_until"],
)
PUBLISHED = _ACCESS.join_from(documents, versions, documents.c.published == versions.c.id)
_PASSAGES = (
    _ACCESS.add_columns(
        *documents.c["tenant", "published"],
        *versions.c["document", "number", "title", "signed", "added_at"],
        *passages.c["id", "version", "position", "start", "page", "text"],
    )
    .join_from(passages, versions, passages.c.version == versions.c.id)
    .join(documents, versions.c.document == documents.c.id)
)


class Search(Section):
    query: str = Field(min_length=1, max_length=2000)
    """Words or a question."""
    limit: int = Field(default=5, ge=1, le=MAX_RESULTS)
    """The most passages to return."""
    source: Line | None = None
    """Search only the document with this source."""


class Candidates(Section):
    passages: list[PassageId] = Field(max_length=200)
    """Passage ids, best first."""


class Quote(Section):
    passage: PassageId
    """The id of the passage that it is said to be from."""
    quote: str = Field(min_length=1, max_length=2000, pattern=r"[^\s\x1c-\x1f]")
    """The words, as they will be cited."""


class Span(BaseModel):
    """Characters of the version's text, counted from 0."""

    start: int
    end: int


class Hit(Dates):
    id: str
    text: str
    trust: Literal["untrusted"] = "untrusted"
    title: str
    source: str
    source_trust: SourceTrust
    signed: bool
    data_class: DataClass
    #: Only some users may read it.
    private: bool
    document: str
    version: int
    span: Span
    page: int | None
    added_at: str
    stale: bool
    score: float | None


class Results(BaseModel):
    results: list[Hit]
    #: Why only words were matched, where meaning should have been too.
    degraded: str | None = None


class QuoteCheck(BaseModel):
    supported: bool
    span: Span | None
    data_class: DataClass
    private: bool


def best(connection: Connection, reader: Reader, scores: Mapping[int, float], limit: int) -> list[Hit]:
    """A source's trust and age can move a passage up from a little below the cut."""
    ids = nlargest(2 * limit + 10, scores, key=scores.__getitem__)
    rows = sorted(_readable(connection, reader, passages.c.id.in_(ids)), key=lambda row: row.id)
    return nlargest(
        limit, (_hit(reader, row, scores[row.id]) for row in rows), key=lambda hit: hit.score or 0
    )


def named(connection: Connection, reader: Reader, ids: Sequence[str]) -> list[Hit]:
    """In the order given. What the reader may not see is left out, like what does not exist."""
    places = [found.groups() for name in ids if (found := re.fullmatch(r"(.+)\.([0-9]{1,6})", name))]
    wanted = passages.c.version.in_({version for version, _ in places}) & passages.c.position.in_(
        {int(position) for _, position in places}
    )
    rows = {_name(row): row for row in _readable(connection, reader, wanted)}
    return [_hit(reader, rows[name], None) for name in dict.fromkeys(ids) if name in rows]


def check(connection: Connection, reader: Reader, claim: Quote) -> QuoteCheck:
    """Only spacing, case and the style of quotation marks and dashes may differ."""
    hit = next(iter(named(connection, reader, [claim.passage])), None)
    if hit is None:
        raise NotFound(f"there is no passage {quoted(claim.passage)}")
    wanted = unicodedata.normalize("NFC", claim.quote).translate(_PUNCTUATION).split()
    # A quote may not begin or end inside a word or a number: "30 days" is not in "130 days".
    before = r"(?<![A-Za-z0-9])(?<![0-9][.,])" if re.match("[A-Za-z0-9]", wanted[0]) else ""
    after = r"(?![A-Za-z0-9]|[.,][0-9])" if re.match("[A-Za-z0-9]", wanted[-1][-1]) else ""
    pattern = before + r"\s+".join(r"\n?".join(map(re.escape, word)) for word in wanted) + after
    found = re.search(pattern, hit.text.translate(_PUNCTUATION), re.IGNORECASE)
    span = Span(start=hit.span.start + found.start(), end=hit.span.start + found.end()) if found else None
    return QuoteCheck(supported=bool(found), span=span, data_class=hit.data_class, private=hit.private)


def _readable(connection: Connection, reader: Reader, which: ColumnElement[bool]) -> list[Row[Any]]:
    # With the tenant or `published` in the WHERE clause, a planner would start from all of the documents.
    return [
        row
        for row in connection.execute(_PASSAGES.where(which))
        if row.tenant == reader.tenant and row.published == row.version and reader.may_read(row)
    ]


def _name(row: Row[Any]) -> str:
    return f"{row.version}.{row.position}"


def _hit(reader: Reader, row: Row[Any], score: float | None) -> Hit:
    source = reader.settings.source(row.source) or _UNLISTED
    stale = bool(source.stale_after_days and reader.now - row.added_at > source.stale_after_days * clock.DAY)
    return Hit(
        id=_name(row),
        text=row.text,
        title=row.title,
        source=row.source,
        source_trust=source.trust,
        signed=row.signed,
        data_class=row.data_class,
        private=row.users is not None,
        document=row.document,
        version=row.number,
        span=Span(start=row.start, end=row.start + len(row.text)),
        page=row.page,
        added_at=clock.iso(row.added_at),
        stale=stale,
        score=score and round(score * _WEIGHTS[source.trust] * (_STALE_WEIGHT if stale else 1), 4),
        **dates_of(row),
    )
