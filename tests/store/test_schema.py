import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from tallygate.app.installation import Installation
from tallygate.core.errors import Refusal
from tallygate.store import Home, metadata
from tallygate.store.migrate import migrate
from tallygate.store.schema import every_table
from tests.store.tables import is_on_both_databases


def test_the_migrations_make_the_tables_that_the_code_declares(installation):
    assert every_table()
    with installation.database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_on_both_databases})
        assert compare_metadata(context, metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(installation):
    with installation.database.transaction("any") as tx:
        tx.connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Refusal, match="newer release"):
        migrate(installation.database, installation.home)


def test_a_home_with_other_secrets_is_told_so(installation, tmp_path):
    url = installation.database.engine.url.render_as_string(hide_password=False)
    with pytest.raises(Refusal, match="other secrets"):
        Installation(Home(tmp_path / "other"), url)
