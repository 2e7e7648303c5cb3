"""Alembic's entry point. `app.schema` hands it a connection; the `alembic` command makes one from the settings."""

from alembic import context
from sqlalchemy import Connection

from app.database import connect
from app.schema import all_tables, exclusive_transaction
from app.settings import Settings


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=all_tables(), render_as_batch=True, transactional_ddl=True)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with exclusive_transaction(connect(Settings().url)) as own:
        run(own)
