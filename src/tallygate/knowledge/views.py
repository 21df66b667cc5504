"""Documents as admins and reviewers see them."""

from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Connection, Row, select

from tallygate.core import clock
from tallygate.core.errors import NotFound, quoted
from tallygate.core.labels import DataClass
from tallygate.knowledge.access import ALWAYS, NEVER
from tallygate.knowledge.tables import documents, passages, versions


class Finding(BaseModel):
    """Something that a reviewer should see before a version is published."""

    kind: str
    excerpt: str


class Dates(BaseModel):
    effective_from: str | None
    effective_until: str | None


class Document(BaseModel):
    id: str
    source: str
    owner: str | None
    users: list[str]
    agents: list[str]
    data_class: DataClass
    latest_version: int
    published_version: int | None


class Version(Dates):
    document: str
    version: int
    #: A `draft` was never published. A `retired` version was.
    state: Literal["draft", "published", "retired"]
    title: str
    format: str
    sha256: str
    signed: bool
    passages: int
    added_at: str
    findings: list[Finding]


class History(Document):
    versions: list[Version]


class Passage(BaseModel):
    id: str
    start: int
    page: int | None
    text: str


class Content(Version):
    """A version with its text, as it is indexed."""

    content: list[Passage]


def document_row(connection: Connection, tenant: str, document_id: str) -> Row[Any]:
    query = select(documents).where(documents.c.tenant == tenant, documents.c.id == document_id)
    if row := connection.execute(query).first():
        return row
    raise no_document(document_id)


def no_document(document_id: str) -> NotFound:
    return NotFound(f"there is no document {quoted(document_id)}")


def version_row(connection: Connection, document: Row[Any], number: int | None) -> Row[Any]:
    """Default: the latest."""
    wanted = f"{document.id}.{number or document.latest}"
    if row := connection.execute(select(versions).where(versions.c.id == wanted)).first():
        return row
    raise NotFound(f"the document has no version {number}")


def page(connection: Connection, tenant: str, *, after: str | None, limit: int) -> list[Document]:
    query = select(documents).where(documents.c.tenant == tenant, documents.c.id > (after or ""))
    return [document_of(row) for row in connection.execute(query.order_by(documents.c.id).limit(limit))]


def history(connection: Connection, tenant: str, document_id: str) -> History:
    document = document_row(connection, tenant, document_id)
    rows = connection.execute(
        select(versions).where(versions.c.document == document_id).order_by(versions.c.number)
    )
    return History(**dict(document_of(document)), versions=[version_of(document, row) for row in rows])


def content(connection: Connection, tenant: str, document_id: str, number: int | None) -> Content:
    document = document_row(connection, tenant, document_id)
    version = version_row(connection, document, number)
    query = select(*passages.c["position", "start", "page", "text"]).where(passages.c.version == version.id)
    text = [
        Passage(id=f"{version.id}.{row.position}", start=row.start, page=row.page, text=row.text)
        for row in connection.execute(query.order_by(passages.c.position))
    ]
    return Content(**dict(version_of(document, version)), content=text)


def document_of(row: Row[Any]) -> Document:
    return Document(
        id=row.id,
        source=row.source,
        owner=row.owner or None,
        users=["*"] if row.users is None else row.users,
        agents=["*"] if row.agents is None else row.agents,
        data_class=row.data_class,
        latest_version=row.latest,
        published_version=row.published and int(row.published.rpartition(".")[2]),
    )


def version_of(document: Row[Any], row: Row[Any]) -> Version:
    return Version(
        document=document.id,
        version=row.number,
        state="published" if document.published == row.id else "retired" if row.approved else "draft",
        title=row.title,
        format=row.format,
        sha256=row.sha256,
        signed=row.signed,
        passages=row.passages,
        added_at=clock.iso(row.added_at),
        findings=row.findings,
        **dates_of(row),
    )


def dates_of(row: Row[Any]) -> dict[str, str | None]:
    bounds = {"effective_from": row.effective_from, "effective_until": row.effective_until}
    return {name: None if time in (ALWAYS, NEVER) else clock.iso(time) for name, time in bounds.items()}
