"""One request to an OpenAI-compatible server, and what its failure means."""

import os
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from koeval._errors import InputError, import_extra, shortened
from koeval._judge.prompts import Prompt

REFUSED = "were refused by the judge"
CUT_OFF = "got an answer that was cut off at max_tokens"
TOO_LONG = "are too long for the judge"

_OPENAI = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5
_SHORTEST_SECRET = 8  # local servers take stand-ins such as "x", which any text may hold
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|maximum model length")
_FILTERED = re.compile(r"content[ _](?:filter|policy|management)|invalid_prompt")
_ABOUT_SCHEMA = re.compile(r"response_format|schema|grammar")
_ADVICE = {
    401: "refused the key. Check OPENAI_API_KEY",
    402: "asks for payment",
    403: "does not let this key use the model. Check OPENAI_API_KEY and the model's name",
    404: "has no such model or path. Check the model's name, and that the address ends in /v1",
    405: "takes no requests at this path. Check that the address ends in /v1",
}


class Question(NamedTuple):
    """All that decides an answer, besides the prompt."""

    address: str
    model: str
    temperature: float | None
    max_tokens: int | None
    schema: dict[str, Any]


class Answer(NamedTuple):
    text: str
    problem: str = ""  # why the text holds no verdict; it completes "3 of 120 rows ..."
    prompt_tokens: int = 0
    answer_tokens: int = 0


class Failure(NamedTuple):
    """No answer came. Another run may get one."""

    message: str
    problem: str = ""  # if the row's own text is the cause
    stops: bool = False  # no other request can succeed
    suspect: bool = False  # the same, unless the server has answered before


def address_of(given: str | None) -> str:
    address = (os.environ.get("OPENAI_BASE_URL", _OPENAI) if given is None else given).strip()
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    # These messages do not quote it, because a key may have been put there.
    if not is_valid or not address.isprintable():
        raise InputError(
            "The judge's address (OPENAI_BASE_URL or base_url) must be a URL such as "
            "http://localhost:8000/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The judge's address cannot hold a password or a query. Put a key in OPENAI_API_KEY."
        )
    return address.rstrip("/")


def key_of(given: str | None, address: str) -> str:
    key = (os.environ.get("OPENAI_API_KEY", "") if given is None else given).strip()
    if not key and address == _OPENAI:
        raise InputError(
            "The judge needs a key in OPENAI_API_KEY, or your own server in OPENAI_BASE_URL."
        )
    if not re.fullmatch("[ -~]*", key):
        raise InputError("The judge's key holds a character that no key has. Copy it again.")
    return key or "none"  # the client insists on one, though a local server may not


class Server:
    """It learns from the first replies what the server cannot take."""

    def __init__(self, question: Question, key: str, timeout: float, retries: int) -> None:
        self._openai = openai = import_extra("openai", "judge")
        self._question = question
        self._key = key
        self._takes_schema = True
        self._limit_name = "max_tokens"
        self._client = openai.OpenAI(
            base_url=question.address,
            api_key=key,
            timeout=openai.Timeout(timeout, connect=_CONNECT_SECONDS),
            max_retries=retries,
            # The texts go to the server that was named, and to no other.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, prompt: Prompt) -> Answer | Failure:
        """The client's errors are never passed on, as they may quote the key."""
        with_schema, limit_name = self._takes_schema, self._limit_name
        while True:
            try:
                reply = self._send(prompt, with_schema, limit_name)
            except self._openai.APIStatusError as error:
                said, status = str(error.body).lower(), error.status_code
                failure = self._failure(status, error.body)
                if failure.problem or failure.stops:
                    return failure
                if limit_name == "max_tokens" and "max_completion_tokens" in said:
                    limit_name = "max_completion_tokens"
                elif with_schema and (status in (400, 422) or _ABOUT_SCHEMA.search(said)):
                    with_schema = False
                else:
                    return failure
            except self._openai.APIConnectionError as error:
                if "ReadTimeout" in (cause := type(error.__cause__).__name__):
                    return Failure("did not answer in time. Raise timeout, or lower concurrency")
                advice = "Check OPENAI_BASE_URL, and that the server runs"
                return Failure(f"cannot be reached ({cause}). {advice}", suspect=True)
            else:
                self._takes_schema, self._limit_name = with_schema, limit_name
                return self._answer(reply)

    def _send(self, prompt: Prompt, with_schema: bool, limit_name: str) -> Any:
        question = self._question
        schema = {"name": "verdict", "strict": True, "schema": question.schema}
        wanted_format = {"type": "json_schema", "json_schema": schema}
        options = {
            "temperature": question.temperature,
            limit_name: question.max_tokens,
            "response_format": wanted_format if with_schema else None,
        }
        return self._client.chat.completions.with_raw_response.create(
            model=question.model,
            # Some models' chat templates refuse a system message.
            messages=[{"role": "user", "content": prompt.text()}],
            **{name: value for name, value in options.items() if value is not None},
        ).http_response

    def _answer(self, reply: Any) -> Answer | Failure:
        try:
            body = reply.json()
            choice, usage = body["choices"][0], body.get("usage") or {}
            message, ending = choice["message"], choice.get("finish_reason")
            text = message.get("refusal") or message.get("content") or ""
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            tokens = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
        except (ValueError, LookupError, TypeError, AttributeError):
            return Failure("sent something that is no chat reply. Check its address", suspect=True)
        refused = message.get("refusal") or ending == "content_filter"
        problem = REFUSED if refused else CUT_OFF if ending == "length" else ""
        return Answer(self._without_key(str(text)), problem, *tokens)

    def _failure(self, status: int, body: object) -> Failure:
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else None
        quoted = f"HTTP {status}: {shortened(self._without_key(str(words or body)), 300)}"
        said = str(body).lower()
        if status == 401:  # OpenAI quotes a part of the key
            return Failure(_ADVICE[status], stops=True)
        if status in _ADVICE:
            return Failure(f"{_ADVICE[status]}. It said {quoted}", stops=True)
        if status < 400:
            return Failure("redirects to another address. Name that one instead", stops=True)
        if "insufficient_quota" in said:
            return Failure(f"answered {quoted}", stops=True)
        if status == 413 or (status != 429 and _TOO_LONG.search(said)):
            return Failure(quoted, TOO_LONG)
        if _FILTERED.search(said):
            return Failure(quoted, REFUSED)
        advice = ". Try temperature=none" if "temperature" in said else ""
        return Failure(f"answered {quoted}{advice}", suspect=status in (400, 422))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
