"""A local stand-in for GEO and for every address in the catalogue."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from rankwise import datasets


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        answers = self.server.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if callable(answer):
            answer(self)
        elif isinstance(answer, int):
            self.send_error(answer)
        else:
            self.reply(answer)

    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Keep the test output clean."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local GEO and an empty cache. `answers[path]` lists bytes, statuses or functions, in turn."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as local:
        local.answers, local.asked, local.url = {}, [], f"http://127.0.0.1:{local.server_port}"
        local.cached = lambda: sorted(p.name for p in (tmp_path / "cache" / "data").glob("*/*"))
        monkeypatch.setenv("RANKWISE_GEO_URL", f"{local.url}/geo")
        monkeypatch.setenv("RANKWISE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RANKWISE_DATA", raising=False)
        for name, entry in datasets.catalogue().items():
            if "files" in entry:
                monkeypatch.setitem(entry, "address", f"{local.url}/{name}/")
        local.pauses = []  # between attempts; they are recorded and not waited for
        clock = SimpleNamespace(sleep=local.pauses.append, time=time.time)
        for module in ("pooch.core", "urllib3.util.retry"):
            monkeypatch.setattr(f"{module}.time", clock)
        threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
        yield local
        local.shutdown()
