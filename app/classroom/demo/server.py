"""Serving the demonstration on this computer alone."""

import secrets
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic import SecretStr

from aligner.errors import InputError
from app.access.keys import new_secret
from app.classroom.accounts.cookies import start_sign_in
from app.classroom.demo.seed import CLASS, seed_demo
from app.classroom.pages.sign_in import enter
from app.main import create_app
from app.problems import not_found
from app.schema import migrate
from app.services import Db
from app.settings import Settings


def demo_app(folder: Path) -> tuple[FastAPI, str]:
    """The app with its class, and the path that signs in. No other instance has that route."""
    key, ticket = new_secret(), new_secret()
    # Named outright, so that no setting in the environment can point the demonstration at real data.
    database_url = f"sqlite:///{folder / 'demo.db'}"
    settings = Settings(data_dir=folder, database_url=database_url, admin_key=SecretStr(key), audio_retention_days=None)
    app = create_app(settings)
    migrate(app.state.services.database)
    seed_demo(app.state.services)

    @app.get("/demo/{given}", include_in_schema=False)
    def sign_in(given: str, request: Request, session: Db) -> Response:
        if not secrets.compare_digest(given.encode(), ticket.encode()):
            raise not_found("page")
        return enter(request, start_sign_in(session, admin_key=key), f"/classes/{CLASS}")

    return app, f"/demo/{ticket}"


def run_demo(port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError("port_in_use", f"Port {port} cannot be used ({error.strerror}). Give another.") from error
    with listener, tempfile.TemporaryDirectory(prefix="saywell-demo-", ignore_cleanup_errors=True) as folder:
        app, path = demo_app(Path(folder))
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}{path}")
        # Uvicorn raises the signal again when it has stopped, and the folder must still be removed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
