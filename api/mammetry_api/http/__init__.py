"""The HTTP API."""

from mammetry_api.http.app import create_app

__all__ = ["create_app"]
