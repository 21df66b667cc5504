"""Every table of this release, for the work that must leave none out."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import Table

from tallygate.store.tables import metadata

_PACKAGE = Path(__file__).parents[1]


def every_table() -> list[Table]:
    for path in _PACKAGE.rglob("tables.py"):
        import_module(".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts))
    return list(metadata.sorted_tables)
