"""What a route knows of the request that it is serving."""

from flask import current_app, g, request, session

from mammetry_workers.access import Caller, NotSignedIn, tokens
from mammetry_workers.access import audit as audit_log
from mammetry_workers.access import sessions as stored_sessions
from mammetry_workers.service import Service


def service() -> Service:
    running: Service = current_app.extensions["mammetry"]
    return running


def bearer_token() -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else None


def signed_in() -> Caller | None:
    """Who is calling: the holder of the bearer token, or else of the session cookie."""
    if "caller" not in g:
        if (token := bearer_token()) is not None:
            g.caller = tokens.authenticate(service(), token)
        else:
            g.caller = stored_sessions.holder(service(), session["key"]) if "key" in session else None
    known: Caller | None = g.caller
    return known


def caller() -> Caller:
    if (known := signed_in()) is None:
        raise NotSignedIn("not_signed_in", "Sign in, or send the header 'Authorization: Bearer TOKEN'.")
    return known


def address() -> str:
    return request.remote_addr or ""


def audit(action: str, subject: str, detail: str = "") -> None:
    """Write down what the caller did. No part of it may identify a patient."""
    audit_log.record(service(), caller().name, action, subject, detail, address=address())
