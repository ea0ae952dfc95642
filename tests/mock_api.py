"""An OpenAI-compatible server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict


class Reply(NamedTuple):
    body: dict | bytes
    status: int = 200
    headers: dict = {}


def completion(content):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
    return Reply({"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice]})


def refusal(status, message, **headers):
    return Reply({"error": {"message": message}}, status, {"Retry-After-Ms": "1"} | headers)


@contextmanager
def serving(answer):
    """Yield the address and the calls so far. `answer` turns a Call into a Reply."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append(
                call := Call(
                    self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(sent or "{}")
                )
            )
            body, status, headers = answer(call)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for header in (
                {"Content-Type": "application/json", "Content-Length": len(content)} | headers
            ).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", calls
        finally:
            server.shutdown()
