"""The web app: pages rendered by Flask, with small scripts for charts and the viewer. Nothing is built."""

from flask import Flask

from mammetry_api.pages import film, grading, overview, signing, unit, viewer, work
from mammetry_api.pages.base import pages

__all__ = ["film", "grading", "overview", "register", "signing", "unit", "viewer", "work"]


def register(app: Flask) -> None:
    """Importing the modules above has put their views on the blueprint."""
    app.register_blueprint(pages)
