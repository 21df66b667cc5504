"""Checks that quotes are the words of one document that is in force, and says what that document is."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from tallygate.core.decisions import Cited
from tallygate.core.errors import Forbidden, Refusal
from tallygate.knowledge import hits
from tallygate.knowledge.access import Reader
from tallygate.knowledge.tables import documents

#: Between quotes, so that a rule never takes two of them for one sentence.
_GAP = " [...] "


def withdrawn() -> Forbidden:
    return Forbidden(
        "it cites a passage that is not published and in effect for this caller",
        code="evidence_withdrawn",
        hint="search again",
    )


def verify(connection: Connection, reader: Reader, quotes: Sequence[hits.Quote]) -> Cited | Refusal:
    found = {hit.id: hit for hit in hits.named(connection, reader, [quote.passage for quote in quotes])}
    if any(quote.passage not in found for quote in quotes):
        return withdrawn()
    hit = found[quotes[0].passage]
    if any(other.document != hit.document for other in found.values()):
        return Forbidden("it cites more than one document", code="evidence_conflicts")
    # One user's document may have the same source as the tenant's, and would pass for it in a rule.
    if connection.scalar(select(documents.c.owner).where(documents.c.id == hit.document)):
        return Forbidden("it cites a user's own document", code="evidence_private")
    words = [_words(connection, reader, found[quote.passage], quote) for quote in quotes]
    if not all(words):
        return Forbidden("the passage that it cites does not have those words", code="evidence_misquoted")
    return Cited(
        document=hit.document,
        version=hit.version,
        source=hit.source,
        title=hit.title,
        trust=hit.source_trust,
        signed=hit.signed,
        stale=hit.stale,
        quote=_GAP.join(words),
    )


def _words(connection: Connection, reader: Reader, hit: hits.Hit, quote: hits.Quote) -> str:
    """As the document spells them, on one line. Empty if it does not have them."""
    span = hits.check(connection, reader, quote).span
    text = hit.text[span.start - hit.span.start : span.end - hit.span.start] if span else ""
    return " ".join(text.split())
