"""What teachers see: reports, prompts and the pages."""

from fastapi import FastAPI

from app.hooks import Hooks


def hooks() -> Hooks:
    return Hooks()


def install(app: FastAPI) -> None:
    """Add the classroom's routes and pages to the service."""
