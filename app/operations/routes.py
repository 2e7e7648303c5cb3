"""Health and metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel

from app.access.principal import Admin
from app.operations.metrics import exposition
from app.problems import try_later
from app.services import AppServices, Db

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["ok"]
    model_version: str


@router.get("/healthz")
async def health(services: AppServices) -> Health:
    """200 while the database answers. The server takes no connection before its models are ready."""
    if not await services.probe.answers():
        raise try_later(503, "database_unavailable", "The database does not answer.", 2)
    return Health(status="ok", model_version=services.engine.version)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(_principal: Admin, session: Db) -> Response:
    """Metrics for Prometheus."""
    return Response(exposition(session), media_type=CONTENT_TYPE_LATEST)
