"""Commands that run and look after the service."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aligner.errors import InputError

if TYPE_CHECKING:
    from app.settings import Settings

commands = typer.Typer()
PANEL = "Service"


@contextmanager
def _settings() -> Iterator["Settings"]:
    """The settings. Faults in them, and in the database that they name, come out as plain messages."""
    from pydantic import ValidationError
    from sqlalchemy.exc import DatabaseError

    from app.settings import Settings

    try:
        settings = Settings()
    except ValidationError as error:
        faults = (f"SAYWELL_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InputError("bad_setting", "; ".join(faults)) from None
    cure = "Check SAYWELL_DATABASE_URL and SAYWELL_DATA_DIR."
    try:
        yield settings
    except (DatabaseError, OSError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise InputError("database_unavailable", f"Cannot use {settings.url}: {cause}\n{cure}") from None


@commands.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Server processes: one a core for the most throughput.")] = 1,
) -> None:
    """Migrate the database, warm the models and serve."""
    from app import server

    with _settings() as settings:
        server.serve(settings, host, port, workers)


@commands.command(rich_help_panel=PANEL)
def worker() -> None:
    """Run jobs only."""
    from app import server

    with _settings() as settings:
        server.work(settings)


@commands.command(rich_help_panel=PANEL)
def migrate() -> None:
    """Bring the database to this release's tables. `serve` and `worker` do so too."""
    from app import database, schema

    with _settings() as settings:
        schema.migrate(database.connect(settings.url))
        typer.echo(f"{settings.url} is up to date.")


@commands.command(rich_help_panel=PANEL)
def warm() -> None:
    """Compile the kernels now, which the first start would otherwise do."""
    from aligner import Engine

    Engine().warm()


@commands.command(rich_help_panel=PANEL)
def backup(destination: Annotated[Path, typer.Argument(help="A new file, or a folder to make one in.")]) -> None:
    """Copy the SQLite database, recordings included, while the service runs."""
    from app.operations.backup import back_up

    with _settings() as settings:
        typer.echo(f"Wrote {back_up(settings.url, destination)}")


@commands.command(rich_help_panel=PANEL)
def new_admin_key() -> None:
    """Print a new admin key, and revoke the one that the first start printed."""
    from sqlalchemy.orm import Session

    from app import database, schema
    from app.access.keys import make_instance_key

    with _settings() as settings:
        engine = database.connect(settings.url)
        schema.migrate(engine)
        with Session(engine) as session, session.begin():
            secret = make_instance_key(session)
    typer.echo(secret)
