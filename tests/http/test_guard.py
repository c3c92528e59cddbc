import re

import pytest
from flask import request
from flask_wtf.csrf import generate_csrf

from mammetry_api.http import app as app_module
from mammetry_api.http import create_app, guard
from mammetry_api.http.routing import public
from mammetry_api.http.sessions import sign_in, sign_out
from mammetry_workers.access import Role, audit, tokens
from tests.support.web import spotted_png

OPEN = {"/healthz", "/readyz", "/metrics", "/openapi.json", "/docs", "/docs/docs.js", "/sign-in"}

# Stated apart from the app's own marks: all that each weak role may do in the API.
SUBMIT_MAY = {
    "POST /v1/jobs",
    "POST /v1/batches",
    "POST /dicomweb/studies",
    "POST /dicomweb/studies/<study>",
    "GET /v1/me",
    "GET /v1/phantoms",
}
READ_MAY_NOT = {"GET /v1/readings.zip", "GET /v1/audit", "GET /v1/films/<id>", "GET /v1/jobs/<id>/film"}


def every_route(app):
    for rule in app.url_map.iter_rules():
        if rule.rule not in OPEN and not rule.endpoint.endswith("static"):
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                yield (
                    f"{method} {rule.rule}",
                    method,
                    re.sub(r"<any\((\w+).*?>|<.*?>", _example, rule.rule),
                    rule,
                )


def _example(placeholder):
    return placeholder[1] or "1"


def is_api(url):
    return url.startswith(("/v1/", "/dicomweb/"))


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic YTpi"}])
def test_every_route_turns_away_a_caller_with_no_good_token(site, headers):
    routes = list(every_route(site.app))
    assert len(routes) > 20
    for name, method, url, _ in routes:
        response = site.client(None).open(url, method=method, headers=headers)
        if is_api(url):
            assert (response.status_code, response.mimetype) == (401, "application/problem+json"), name
            assert response.headers["WWW-Authenticate"] == "Bearer"
        else:
            assert response.status_code == 401 or "/sign-in" in (response.location or ""), name


@pytest.mark.parametrize("role", list(Role))
def test_every_route_turns_away_exactly_the_roles_that_are_too_weak(site, role):
    client = site.client(role)
    for name, method, url, rule in every_route(site.app):
        if is_api(url):
            allowed = {
                Role.SUBMIT: name in SUBMIT_MAY,
                Role.READ: method == "GET" and name not in READ_MAY_NOT,
                Role.PHYSICIST: name != "GET /v1/audit",
                Role.ADMIN: True,
            }[role]
        else:
            allowed = tokens.authenticate(site.service, site.token(role)).may(
                *guard.roles_of(site.app, rule.endpoint)
            )
        status = client.open(url, method=method).status_code
        assert (status != 403) == allowed, name
        assert status < 500, name
    assert bool(audit.page(site.service, action="access.refuse").items) == (role != Role.ADMIN)


def test_a_route_that_states_no_role_stops_the_app(site, monkeypatch):
    monkeypatch.setattr(app_module, "_register", lambda app: app.add_url_rule("/x", "forgotten", lambda: ""))
    with pytest.raises(RuntimeError, match="forgotten states no role"):
        create_app(site.service)


def test_a_sender_follows_only_its_own_jobs_and_names_no_stored_film(site):
    sender = site.client(Role.SUBMIT)
    theirs = site.client().post("/v1/jobs", data=b"one").json
    assert sender.get(f"/v1/jobs/{theirs['id']}").status_code == 403
    assert sender.get(f"/v1/jobs/{theirs['id']}/result").status_code == 403
    for query in ("film={}", "at=1,1&in={}", "at=1,1&mask={}"):
        body = None if query.startswith("film") else spotted_png()
        assert sender.post(f"/v1/jobs?{query.format(theirs['film'])}", data=body).status_code == 403
    assert sender.post("/v1/jobs", data=b"one").json["id"] == theirs["id"]
    assert sender.get(f"/v1/jobs/{theirs['id']}").status_code == 200


@pytest.fixture
def browser(site):
    """A client with no token, on an app that also has the barest sign-in form."""
    site.add_user("physics", "a long enough phrase", Role.PHYSICIST)
    site.app.get("/test/csrf", endpoint="csrf")(public(lambda: generate_csrf()))
    site.app.post("/test/in", endpoint="in")(
        public(lambda: sign_in("physics", request.form["password"]) or "")
    )
    site.app.post("/test/out", endpoint="out")(public(lambda: sign_out() or ""))
    return site.client(None)


def test_a_cookie_reads_freely_and_writes_only_with_the_csrf_token(browser):
    form = {"password": "a long enough phrase"}
    assert browser.post("/test/in", data=form).status_code == 403
    before = browser.get("/test/csrf").text
    cookie = browser.post("/test/in", data={**form, "csrf_token": before}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert browser.get("/v1/me").json == {"name": "physics", "role": "physicist"}

    for headers in ({}, {"X-CSRFToken": before}, {"Authorization": "Basic YTpi"}):
        assert browser.post("/v1/jobs", data=b"film", headers=headers).json["code"] == "stale_page"
    assert browser.post("/v1/jobs", data=b"film", headers={"Authorization": "Bearer "}).status_code == 401
    csrf = {"X-CSRFToken": browser.get("/test/csrf").text}
    assert browser.post("/v1/jobs", data=b"film", headers=csrf).json["submitted_by"] == "physics"

    kept = browser.get_cookie("mammetry").value
    browser.post("/test/out", headers=csrf)
    browser.set_cookie("mammetry", kept)
    assert browser.get("/v1/me").status_code == 401


def test_wrong_passwords_end_in_429(browser):
    form = {"password": "wrong", "csrf_token": browser.get("/test/csrf").text}
    answers = [browser.post("/test/in", data=form) for _ in range(6)]
    assert [answer.status_code for answer in answers] == [401] * 5 + [429]
    assert answers[-1].headers["Retry-After"] == "900"


def test_over_tls_the_cookie_is_secure_and_the_browser_is_told_to_keep_to_it(browser):
    response = browser.get("/test/csrf", base_url="https://localhost")
    assert "Secure" in response.headers["Set-Cookie"]
    assert "max-age" in response.headers["Strict-Transport-Security"]


@pytest.mark.parametrize("url", ["/v1/jobs", "/healthz", "/v1/nowhere"])
def test_every_answer_has_the_security_headers(site, url):
    headers = site.client().get(url).headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")
