"""A webhook receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "a secret of enough length"


class Receiver(ThreadingHTTPServer):
    """Keeps each request as (headers, body), and answers with ``status``."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.status = [], 204

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def toml(self, name="hook", extra=""):
        url = f"http://127.0.0.1:{self.server_port}/{name}"
        return f'[destinations.{name}]\nkind = "webhook"\nurl = "{url}"\nsecret = "{SECRET}"\n{extra}\n'

    def messages(self):
        """Each distinct message, by its id."""
        return {headers["webhook-id"]: json.loads(body) for headers, body in list(self.requests)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) == length:
            self.server.requests.append((self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass
