"""Signing in and out."""

import re

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from mammetry_api.http import problems, sessions
from mammetry_api.http.context import caller
from mammetry_api.http.routing import needs, public
from mammetry_api.pages.base import pages
from mammetry_workers.access import NotSignedIn, Role, Throttled

_OWN_PATH = re.compile(r"/\w[\w/.?=&%+-]*", re.ASCII)


@pages.route("/sign-in", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    try:
        if "token" in request.form:
            sessions.sign_in_with_token(request.form["token"].strip())
        else:
            sessions.sign_in(request.form.get("name", ""), request.form.get("password", ""))
    except (NotSignedIn, Throttled) as error:
        return render_template("sign_in.html", error=error), problems.status_of(error)
    wanted = request.args.get("next", "")
    home = url_for("pages.overview" if caller().may(Role.READ) else "pages.upload")
    return redirect(wanted if _OWN_PATH.fullmatch(wanted) else home, 303)


@pages.post("/sign-out")
@needs(Role.SUBMIT, Role.READ)
def sign_out() -> ResponseReturnValue:
    sessions.sign_out()
    return redirect(url_for("pages.sign_in"), 303)
