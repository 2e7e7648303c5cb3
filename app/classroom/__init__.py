"""What teachers see: reports, prompts and the pages."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

    from app.hooks import Hooks


# Both import late: the classroom is built on the service's modules, which import this one.
def hooks() -> "Hooks":
    from app.classroom.service_hooks import ClassroomHooks

    return ClassroomHooks()


def install(app: "FastAPI") -> None:
    """Add the classroom's routes and pages to the service."""
    from app.classroom.routers import ROUTERS, StaticAssets

    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticAssets())
