"""Signing in and out, and accepting an invitation."""

import re
import secrets
from typing import Annotated, Any

from fastapi import Form, Request, Response
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from app.access.keys import new_secret, principal_of
from app.classroom.accounts import cookies
from app.classroom.accounts.passwords import SHORTEST_PASSWORD, accept_invitation, account_with, invited_account
from app.classroom.pages.rendering import page_router, redirect, render
from app.services import Db

router = page_router()

Field = Annotated[str, Form(max_length=1000, pattern=r"^[^\x00]*$")]

_GUESSES = RateLimitItemPerMinute(10, 5)
_guesses = FixedWindowRateLimiter(MemoryStorage())
_OWN_PATH = re.compile(r"(/[\w%.~-]+)+", re.ASCII)


def _form(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """Before signing in, a browser gets a cookie that stands for nobody, to tie the form's CSRF token to."""
    secret = request.cookies.get(cookies.COOKIE)
    response = render(request, template, status=status, cookie=(fresh := secret or new_secret()), **values)
    if not secret:
        cookies.set_cookie(request, response, cookies.COOKIE, fresh)
    return response


def enter(request: Request, secret: str, home: str = "/") -> Response:
    wanted = request.query_params.get("next", "")
    response = redirect(request, wanted if _OWN_PATH.fullmatch(wanted) else home)
    cookies.set_cookie(request, response, cookies.COOKIE, secret)
    return response


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return _form(request, "sign_in.html", fault=None, email="")


@router.post("/sign-in")
def sign_in(
    request: Request, session: Db, csrf: Field = "", email: Field = "", password: Field = "", key: Field = ""
) -> Response:
    cookies.check_csrf(request, csrf)
    if key := key.strip():
        if secrets.compare_digest(key.encode(), cookies.configured_admin_key(request).encode()):
            return enter(request, cookies.start_sign_in(session, admin_key=key))
        holder = principal_of(session, key)
        if holder is not None and holder.role == "admin":
            return enter(request, cookies.start_sign_in(session, key_id=holder.key_id))
        return _form(request, "sign_in.html", 401, fault="key", email="")
    email = email.strip().lower()
    if not _guesses.hit(_GUESSES, email):
        return _form(request, "sign_in.html", 429, fault="wait", email=email)
    account = account_with(session, email, password)
    if account is None:
        return _form(request, "sign_in.html", 401, fault="password", email=email)
    _guesses.clear(_GUESSES, email)
    return enter(request, cookies.start_sign_in(session, account_id=account.id))


@router.post("/sign-out")
def sign_out(request: Request, session: Db, csrf: Field = "") -> Response:
    cookies.check_csrf(request, csrf)
    cookies.end_sign_in(session, request)
    return redirect(request, "/sign-in")


@router.get("/invitation")
def invitation_page(request: Request, session: Db, code: str = "") -> Response:
    """Opening the link does not use it up: mail programs open links by themselves."""
    account = invited_account(session, code)
    return _form(request, "invitation.html", 200 if account else 404, account=account, shortest=SHORTEST_PASSWORD)


@router.post("/invitation")
def choose_password(request: Request, session: Db, code: str = "", csrf: Field = "", password: Field = "") -> Response:
    cookies.check_csrf(request, csrf)
    account = invited_account(session, code)
    if account and len(password) >= SHORTEST_PASSWORD and (account_id := accept_invitation(session, code, password)):
        return enter(request, cookies.start_sign_in(session, account_id=account_id))
    return _form(request, "invitation.html", 422 if account else 404, account=account, shortest=SHORTEST_PASSWORD)
