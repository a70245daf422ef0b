"""Requests and answers as files in OpenAI's batch format, for a judge without a live server."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from koeval._judge.prompts import Prompt, digest
from koeval._judge.server import Answer, Endpoint, Failure, read_failure, read_reply
from koeval._util.errors import InputError, hide
from koeval._util.files import open_text, write_text
from koeval._util.messages import _


def request_id(endpoint: Endpoint, prompt: Prompt) -> str:
    """A digest of the request, so that an answer can never be given to another row or model."""
    return f"koeval-{digest(endpoint.request(prompt), 32)}"


def write_requests(path: Path, requests: Sequence[tuple[Endpoint, Prompt]]) -> None:
    if any(hide.get()(prompt.material) != prompt.material for _endpoint, prompt in requests):
        raise InputError(
            _("The judge must see the full texts, so --mask cannot hide them in a batch file.")
        )
    bodies = {request_id(*each): Endpoint.request(*each) for each in requests}
    lines = (
        {"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        for id, body in bodies.items()
    )
    write_text(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))


class AnswerFiles:
    """The lines of batch output files, and what became of them."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.lines: dict[str, list[dict[str, Any]]] = {}  # by the request's id
        self.damaged: list[str] = []  # the places of lines that could not be read
        self.used: set[str] = set()
        self.failures: dict[str, Failure] = {}
        for path in paths:
            self._read(path)

    def _read(self, path: Path) -> None:
        with open_text(path) as file:
            lines = {number: _parsed(text) for number, text in enumerate(file, 1) if text.strip()}
        answers = [line for line in lines.values() if line and line.keys() & {"response", "error"}]
        if not answers:
            raise InputError(
                _(
                    "{path} is not the output of a batch: no line has a custom_id and a response.",
                    path=path,
                )
            )
        for line in answers:
            self.lines.setdefault(line["custom_id"], []).append(line)
        self.damaged += [f"{path.name}:{number}" for number, line in lines.items() if not line]

    def answer(self, endpoint: Endpoint, prompt: Prompt) -> Answer | None:
        """The last good answer to the request, if it was asked more than once."""
        id = request_id(endpoint, prompt)
        for line in reversed(self.lines.get(id, [])):
            if isinstance(outcome := _outcome(endpoint, prompt, line), Answer):
                self.used.add(id)
                self.failures.pop(id, None)
                return outcome
            self.failures.setdefault(id, outcome)
        return None


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) and isinstance(line.get("custom_id"), str) else None


def _outcome(endpoint: Endpoint, prompt: Prompt, line: dict[str, Any]) -> Answer | Failure:
    response = line["response"] if isinstance(line.get("response"), dict) else {}
    status, body = response.get("status_code"), response.get("body")
    error = line.get("error") or (body.get("error") if isinstance(body, dict) else None)
    if not error and status in (200, None):
        return read_reply(endpoint, prompt, body)
    is_status = isinstance(status, int) and status >= 400
    return read_failure(endpoint, status if is_status else None, error or body)
