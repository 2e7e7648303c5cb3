import pytest
from alembic import command
from sqlalchemy import text

from aligner.errors import InputError
from app.schema import alembic_config, migrate


def test_the_migrations_match_the_tables(services):
    with services.database.connect() as connection:
        command.check(alembic_config(connection))


def test_a_database_of_a_later_release_is_refused_untouched(services, db):
    db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    db.commit()
    with pytest.raises(InputError, match="later release"):
        migrate(services.database)
