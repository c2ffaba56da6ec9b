"""A loopback HTTP server that stands in for reviewers, model providers and destinations."""

import json
import ssl
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.support.servers import eventually


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    """`body` is sent as it is, in place of `json`. `hang` never answers, and `drop` closes the connection."""

    json: Any = None
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | str | None = None
    delay: float = 0
    hang: bool = False
    drop: bool = False


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scheme = "https" if certificate else "http"
        if certificate:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(certificate.file, certificate.key)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests = []
        self.closing = threading.Event()
        self._answers = {}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path=""):
        return f"{self.scheme}://127.0.0.1:{self.server_port}{path}"

    def on(self, path, *answers):
        """Answers in turn, repeating the last, and returns the path's address.

        An answer is a Reply, a value to send as JSON, or a function from the Request to either.
        """
        with self._lock:
            self._answers[path] = list(answers) or [Reply()]
        return self.url(path)

    def received(self, path):
        return [request for request in self.requests if request.path == path]

    def wait_for(self, path, count=1, timeout=60):
        eventually(lambda: len(self.received(path)) >= count, timeout)
        return self.received(path)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            answers = self._answers.get(request.path, [Reply(status=404)])
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def respond(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(Request(self.command, path, query, self.headers, body))
        if self.server.closing.wait(None if reply.hang else reply.delay) or reply.drop:
            self.close_connection = True
            return
        content = json.dumps({} if reply.json is None else reply.json) if reply.body is None else reply.body
        content = content.encode() if isinstance(content, str) else content
        self.send_response(reply.status)
        defaults = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (defaults | {name.title(): value for name, value in reply.headers.items()}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass
