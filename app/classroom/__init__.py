"""What teachers see: reports, prompts and the pages."""

from fastapi import FastAPI


def install(app: FastAPI) -> None:
    """Add the classroom's routes and pages to the service."""
