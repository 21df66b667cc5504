from sqlalchemy import BigInteger, Boolean, Column, ColumnElement, Index, Integer, Table, Text

from tallygate.store import metadata

runs = Table(
    "eval_runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("dataset", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("digest", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("cases", Integer, nullable=False),
    Column("failed", Integer, nullable=False),
    Column("untried", Integer, nullable=False),
    Column("cost", BigInteger, nullable=False),
    # The payload with all that was said about each case, which may quote a user or a model.
    Column("details", Text),
    Column("summary", Text, nullable=False),
    Column("extra", Text, nullable=False),
    # Each case's id, and whether it passed.
    Column("outcomes", Text, nullable=False),
    Index(None, "tenant", "id"),
)

failures = Table(
    "eval_failures",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("dataset", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("case_id", Text, nullable=False),
    Column("opened_at", BigInteger, nullable=False),
    Column("opened_by", Text, nullable=False),
    Column("triage", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("fixed_at", BigInteger),
    Column("fixed_by", Text),
    Index(None, "tenant", "dataset", "variant"),
)


def within(table: Table, tenant: str, dataset: str | None, variant: str | None) -> list[ColumnElement[bool]]:
    """Conditions for a tenant's rows, of one dataset or variant where that is given."""
    narrower = {"dataset": dataset, "variant": variant}.items()
    return [table.c.tenant == tenant, *(table.c[name] == one for name, one in narrower if one is not None)]
