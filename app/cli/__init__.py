"""The `saywell` command. Modules import heavy things inside their commands, so that `--help` answers at once."""

import os
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from aligner.errors import InputError


def build() -> typer.Typer:
    """Every module of this package adds its `commands`."""
    root = typer.Typer(
        name="saywell",
        help="Pronunciation feedback: phone boundaries and substitution confidence.",
        no_args_is_help=True,
        add_completion=False,
        # Rich's tracebacks can show variables, and those hold keys and learners' text.
        pretty_exceptions_enable=False,
    )
    for module in iter_modules(__path__):
        if commands := getattr(import_module(f"{__name__}.{module.name}"), "commands", None):
            root.add_typer(commands)
    return root


def main() -> None:
    # Requests already run side by side; a second level of threads only makes them wait for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build()()
    except InputError as error:
        typer.echo(f"Error: {error.detail}", err=True)
        sys.exit(2)
