"""A Flask app on a service of its own, with a token for every role."""

import io
import threading
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np
import pytest
from PIL import Image
from waitress import wasyncore

from mammetry_api.http import create_app
from mammetry_api.http.server import create_server
from mammetry_workers.access import Role, tokens, users
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings

SPOTS = [(30, 40), (70, 25), (60, 75)]


def spotted_png(seed=0):
    """A small film to search: equal bright spots at SPOTS, on noise. It needs a pixel size of 0.2 mm."""
    y, x = np.mgrid[:96, :96]
    pixels = np.random.default_rng(seed).normal(120, 1, x.shape)
    for spot_x, spot_y in SPOTS:
        pixels += 60 * np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / 4)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


class Site:
    def __init__(self, service):
        self.service = service
        self._tokens = {}

    @cached_property
    def app(self):
        return create_app(self.service)

    def token(self, role=Role.ADMIN):
        if role not in self._tokens:
            self._tokens[role] = tokens.create(self.service, str(role), role, by="test")
        return self._tokens[role]

    def client(self, role=Role.ADMIN):
        """A Flask test client with that role's token, or with none."""
        client = self.app.test_client()
        client.open = partial(client.open, buffered=True)  # which closes the files that are sent
        if role is not None:
            client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {self.token(role)}"
        return client

    def add_user(self, name, password, role):
        users.add(self.service, name, password, role, by="test")

    def drain(self):
        from mammetry_workers.runners import drain

        drain(self.service)

    @contextmanager
    def listening(self):
        """The real server, on loopback in a thread. Yields its URL."""
        server = create_server(self.service, "127.0.0.1", 0)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.effective_port}"
        finally:
            server.task_dispatcher.shutdown()
            server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
            thread.join(10)


@contextmanager
def open_site(folder, **settings):
    with Service.open(Settings(data=folder, **settings)) as service:
        yield Site(service)


@pytest.fixture
def site(tmp_path):
    with open_site(tmp_path / "site") as opened:
        yield opened
