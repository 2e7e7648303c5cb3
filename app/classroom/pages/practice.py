"""The learner's page. Past the exchange of its link for a token, it uses only the public API."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.access.keys import mint_token
from app.classroom.classes.tables import PracticeLink
from app.classroom.pages.phone_chart import keywords
from app.classroom.pages.rendering import PRIVATE, render
from app.problems import Problem
from app.roster.tables import Learner, SchoolClass
from app.services import Db

router = APIRouter(include_in_schema=False)


class Link(BaseModel):
    code: str = Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")


class Admission(BaseModel):
    token: str
    expires_at: datetime
    learner: str
    name: str | None
    school_class: str = Field(serialization_alias="class")


@router.get("/practice")
def practice_page(request: Request) -> Response:
    return render(request, "practice.html", keywords=keywords())


@router.post("/practice/token")
def exchange_link(link: Link, session: Db, response: Response) -> Admission:
    found = session.execute(
        select(Learner, SchoolClass)
        .select_from(PracticeLink)
        .join(Learner, Learner.id == PracticeLink.learner_id)
        .join(SchoolClass, SchoolClass.id == PracticeLink.class_id)
        .where(PracticeLink.code == link.code)
    ).first()
    if found is None:
        raise Problem(404, "not_found", "This practice link does not work any more. Ask your teacher for a new one.")
    learner, school_class = found
    token, expires_at = mint_token(session, learner.id, school_class.id)
    response.headers.update(PRIVATE)
    return Admission(
        token=token, expires_at=expires_at, learner=learner.ref, name=learner.name, school_class=school_class.ref
    )
