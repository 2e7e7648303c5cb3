"""Teachers, keys, jobs and what is in use for scoring."""

from fastapi import Request, Response

from app.access.routes import list_keys
from app.classroom.accounts.routes import list_teachers
from app.classroom.classes.routes import list_classes
from app.classroom.pages.rendering import Visitor, page_router, render
from app.classroom.reports.priors import list_priors
from app.jobs.routes import list_jobs
from app.problems import Problem
from app.services import AppServices, Db

router = page_router()

_LATEST_JOBS = 20
_LONGEST_LIST = 500


@router.get("/admin")
def admin_page(request: Request, visitor: Visitor, services: AppServices, session: Db) -> Response:
    if visitor.role != "admin":
        raise Problem(403, "forbidden", "This page is for admins.")
    return render(
        request,
        "admin.html",
        teachers=list_teachers(visitor, session),
        classes={entry.id: entry.name or entry.id for entry in list_classes(visitor, session)},
        keys=[key for key in list_keys(visitor, session, limit=_LONGEST_LIST).items if key.revoked_at is None],
        jobs=list_jobs(visitor, session, services, limit=_LATEST_JOBS).items,
        active=list_jobs(visitor, session, services, active=True, limit=_LONGEST_LIST).items,
        priors=list_priors(visitor, session),
    )
