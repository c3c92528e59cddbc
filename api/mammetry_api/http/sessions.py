"""Signing a browser in and out."""

from flask import Flask, g, request, session
from flask.sessions import SecureCookieSessionInterface
from flask_wtf.csrf import CSRFProtect

from mammetry_api.http.context import address, audit, service, signed_in
from mammetry_workers.access import sessions
from mammetry_workers.service import Service


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or (service().settings.public_url or "").startswith("https:")


def install(app: Flask, running: Service) -> None:
    app.secret_key = sessions.cookie_key(running)
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME="mammetry",
        SESSION_COOKIE_SAMESITE="Lax",
        WTF_CSRF_CHECK_DEFAULT=False,  # the guard checks, as it knows which callers use a cookie
        WTF_CSRF_TIME_LIMIT=None,  # as long as the session
    )
    CSRFProtect(app)


def sign_in(name: str, password: str) -> None:
    """Raises NotSignedIn for a wrong name or password, and Throttled after several."""
    _switch_to(sessions.begin(service(), name, password, address()))


def sign_in_with_token(token: str) -> None:
    _switch_to(sessions.begin_with_token(service(), token, address()))


def sign_out() -> None:
    if (known := signed_in()) is not None:
        audit("session.end", known.name)
    _switch_to(None)


def _switch_to(key: str | None) -> None:
    if "key" in session:
        sessions.end(service(), session["key"])
    session.clear()
    g.pop("caller", None)
    g.pop("csrf_token", None)
    if key is not None:
        session["key"] = key
