"""The outermost layer: each request gets an id, a measurement and a line in the log, and each failure an answer."""

import logging
import re
import time
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.database import new_id
from app.operations.logs import request_id
from app.operations.metrics import request_seconds
from app.problems import as_problem

log = logging.getLogger("app.request")
_PLAIN_ID = re.compile(r"[A-Za-z0-9_.=:-]{1,100}")


class Observer:
    def __init__(self, app: ASGIApp, access_log: bool) -> None:
        self.app, self.access_log = app, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        given = Headers(scope=scope).get("x-request-id", "")
        current = given if _PLAIN_ID.fullmatch(given) else new_id()
        request_id.set(current)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = dict.fromkeys([*message["headers"], (b"x-content-type-options", b"nosniff")])
                message["headers"] = [*headers, (b"x-request-id", current.encode())]
                if "principal" in scope.get("state", ()) and not any(name == b"cache-control" for name, _ in headers):
                    message["headers"].append((b"cache-control", b"no-store"))
            await send(message)

        try:
            await self.app(scope, receive, send_marked)
        except Exception as error:
            if status:
                raise
            await as_problem(error).response()(scope, receive, send_marked)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since the path itself holds learners' ids and sign-in secrets.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        request_seconds(method, route, status).observe(seconds)
        if self.access_log and (route != "/healthz" or status != 200):
            principal = scope.get("state", {}).get("principal")
            facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.info("request", extra=facts | {"actor": principal and principal.actor})
