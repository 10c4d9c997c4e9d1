"""As much of Hugging Face's server as a download needs, on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.partition("?")[0]
        if "/tree/" in path:
            listed = [{"type": "file", "path": n, "size": len(files[n]), "oid": n} for n in files]
            return self.answer(200, json.dumps(listed).encode())
        if "/resolve/" not in path:
            return self.answer(200, json.dumps({"id": "model", "sha": self.server.commit}).encode())
        content = files[name := path.rpartition("/")[2]]
        start = int(self.headers.get("range", "0-").removeprefix("bytes=").partition("-")[0])
        if self.command == "GET":
            self.server.sent.append((name, start))
        about = {"etag": hashlib.sha256(content).hexdigest(), "x-repo-commit": self.server.commit}
        return self.answer(206 if start else 200, content[start:], about)

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for header in {"content-length": len(body), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(files, commit=COMMIT):
    """Every repository has these files. `sent` lists each download's name and first byte."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.commit, server.sent = files, commit, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
