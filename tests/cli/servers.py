"""Small HTTP servers on loopback, and a test case that points phasm at one."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import CommandTest
from model_files import contents

PASSWORD = "open/sesame#123"


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


@dataclass
class Reply:
    body: object = b""  # bytes, or else to be sent as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, dict(self.headers), body))
        reply = self.server.answer(self.server.requests[-1])
        if reply is None:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.close_connection = "Content-Length" in reply.headers
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = serve

    def handle(self):
        with contextlib.suppress(OSError):  # phasm hangs up on what it refuses
            super().handle()

    def log_message(self, *_):
        pass


class RemoteTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.settings = {
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": PASSWORD,
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
            "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
            "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0",
            "no_proxy": "*",
        }

    def serve(self, answer, tls=None):
        """`answer` turns a Request into a Reply, or into None to hang up."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer, server.requests = answer, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def dead_address(self):
        """A port that is ours, and refuses connections."""
        holder = self.enterContext(socket.socket())
        holder.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{holder.getsockname()[1]}"

    def remote(self, *words, status=0, **settings):
        """Returns what --json prints, and stderr."""
        settings = {**self.settings, **settings}
        output, errors = self.phasm(*words, "--json", status=status, settings=settings)
        self.assertNotIn("sesame", output + errors)
        return output and json.loads(output), errors

    def failure(self, *words, status=1, **settings):
        """Returns the last message of a command that must fail, and change no file."""
        before = contents(self.home)
        output, errors = self.remote(*words, status=status, **settings)
        self.assertEqual((output, contents(self.home)), ("", before))
        return errors.splitlines()[-1]
