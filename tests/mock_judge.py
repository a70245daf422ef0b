"""An OpenAI-compatible server on loopback, which answers as a test tells it to."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS, ANSWER_TOKENS = 100, 7


def sections(request):
    """The names and texts of the material. Only tags with the first tag's mark count."""
    material = request["messages"][-1]["content"].partition("\n# 자료\n")[2]
    mark = re.match(r"<\w+-(\w+)>", material)[1]
    return re.findall(rf"<(\w+)-{mark}>\n(.*?)\n</\1-{mark}>", material, re.DOTALL)


def chat(content, finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": ANSWER_TOKENS}
    return 200, {"choices": [choice], "usage": usage}


def verdict(reason="까닭", **fields):
    return chat(json.dumps({"reason": reason, **fields}, ensure_ascii=False))


def fault(status, message):
    return status, {"error": {"message": message}}


def by_length(request):
    """A text scores its number of characters, going round after 5. Of two, the longer wins."""
    shown = dict(sections(request))
    if "답변" in shown:
        return verdict(f"{len(shown['답변'])}자", score=(len(shown["답변"]) - 1) % 5 + 1)
    a, b = len(shown["답변A"]), len(shown["답변B"])
    return verdict(winner="A" if a >= b else "B")


class MockJudge(ThreadingHTTPServer):
    """`reply` takes a request's body, and gives a status and a body."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = by_length
        self.requests = []
        self.headers = {"Retry-After-Ms": "1", "Location": f"{self.address}/elsewhere"}
        self.pause = 0  # seconds before each byte of a reply

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gave up waiting is no error."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(raw) | {"raw": raw, "key": self.headers["Authorization"]}
        self.server.requests.append(request)
        status, body = self.server.reply(request)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Type", "application/json")
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        for piece in (bytes([byte]) for byte in content) if self.server.pause else [content]:
            time.sleep(self.server.pause)
            self.wfile.write(piece)

    def log_message(self, *arguments):
        pass
