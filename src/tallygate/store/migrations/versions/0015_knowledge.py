"""Knowledge."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "knowledge_documents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("users", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("agents", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("data_class", sa.Text(), nullable=False),
        sa.Column("latest", sa.Integer(), nullable=False),
        sa.Column("published", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_knowledge_documents")),
        sa.UniqueConstraint(
            "tenant", "source", "owner", name=op.f("uq_knowledge_documents_tenant_source_owner")
        ),
    )
    op.create_index(
        op.f("ix_knowledge_documents_tenant_id"), "knowledge_documents", ["tenant", "id"], unique=False
    )
    op.create_table(
        "knowledge_passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=True),
        sa.Column("tags", sa.Text(), nullable=True),
        sa.Column("agents", sa.Text(), nullable=True),
        sa.Column("secrecy", sa.SmallInteger(), nullable=True),
        sa.Column("effective_from", sa.BigInteger(), nullable=True),
        sa.Column("effective_until", sa.BigInteger(), nullable=True),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_knowledge_passages")),
        sa.UniqueConstraint("version", "position", name=op.f("uq_knowledge_passages_version_position")),
    )
    op.create_table(
        "knowledge_snapshot_members",
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("snapshot", "document", name=op.f("pk_knowledge_snapshot_members")),
    )
    op.create_index(
        op.f("ix_knowledge_snapshot_members_document"),
        "knowledge_snapshot_members",
        ["document"],
        unique=False,
    )
    op.create_table(
        "knowledge_snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_knowledge_snapshots")),
    )
    op.create_index(op.f("ix_knowledge_snapshots_tenant"), "knowledge_snapshots", ["tenant"], unique=False)
    op.create_table(
        "knowledge_versions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("signed", sa.Boolean(), nullable=False),
        sa.Column("passages", sa.Integer(), nullable=False),
        sa.Column("effective_from", sa.BigInteger(), nullable=False),
        sa.Column("effective_until", sa.BigInteger(), nullable=False),
        sa.Column("embedded_with", sa.Text(), nullable=True),
        sa.Column("added_at", sa.BigInteger(), nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_knowledge_versions")),
    )
    op.create_index(op.f("ix_knowledge_versions_document"), "knowledge_versions", ["document"], unique=False)
    op.create_index(
        op.f("ix_knowledge_versions_tenant_passages"),
        "knowledge_versions",
        ["tenant", "passages"],
        unique=False,
    )
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)


_ENTER = """INSERT INTO knowledge_words (rowid, tags, terms)
    SELECT new.id, new.tags, new.terms WHERE new.tags IS NOT NULL"""
_LEAVE = """INSERT INTO knowledge_words (knowledge_words, rowid, tags, terms)
    SELECT 'delete', old.id, old.tags, old.terms WHERE old.tags IS NOT NULL"""
_FULL_TEXT = {
    "sqlite": (
        """CREATE VIRTUAL TABLE knowledge_words
            USING fts5(tags, terms, content='', columnsize=0, detail=none, tokenize=ascii)""",
        f"""CREATE TRIGGER knowledge_words_update AFTER UPDATE OF tags ON knowledge_passages
            WHEN old.tags IS NOT new.tags BEGIN {_LEAVE}; {_ENTER}; END""",
        f"CREATE TRIGGER knowledge_words_delete AFTER DELETE ON knowledge_passages BEGIN {_LEAVE}; END",
        """CREATE INDEX knowledge_words_filter
            ON knowledge_passages (id, secrecy, effective_from, effective_until, agents)""",
    ),
    "postgresql": (
        """CREATE INDEX knowledge_words ON knowledge_passages
            USING gin (array_to_tsvector(string_to_array(tags || terms, ' ')))
            WITH (gin_pending_list_limit = 256) WHERE tags IS NOT NULL""",
    ),
}
