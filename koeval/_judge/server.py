"""One request to an OpenAI-compatible server, and what its reply or its failure means."""

import asyncio
import json
import os
import random
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from koeval._judge.prompts import Prompt
from koeval._util.errors import InputError, import_extra, shortened
from koeval._util.messages import _

# Each of these completes "3 of 120 rows ...".
REFUSED = _("were refused by the judge")
CUT_OFF = _("got an answer that was cut off at max_tokens")
TOO_LONG = _("are too long for the judge")
TRUNCATED = _("were truncated by the judge's server. Raise its context length")

OWN_FIELDS = ("model", "messages", "response_format", "stream", "n", "temperature", "max_tokens")

_OPENAI = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5
_LONGEST_WAIT = 120  # seconds before a retry
_SHORTEST_SECRET = 8  # local servers take keys such as "x", which any text may hold
_SMALLEST_CONTEXT = 500  # tokens. A lower count is a proxy's placeholder, not a truncation
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|maximum model length")
_FILTERED = re.compile(r"content[ _](?:filter|policy|management)|invalid_prompt")
_ABOUT_SCHEMA = re.compile(r"response_format|schema|grammar")
_ABOUT_LIMIT = re.compile(r"max_(?:completion_|new_|output_)?tokens")
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource")  # vLLM, OpenRouter, DeepSeek
_ADVICE = {
    401: _("refused the key. Check OPENAI_API_KEY"),
    402: _("asks for payment"),
    403: _("does not let this key use the model. Check OPENAI_API_KEY and the model's name"),
    404: _("has no such model or path. Check the model's name, and that the address ends in /v1"),
    405: _("takes no requests at this path. Check that the address ends in /v1"),
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """A model on a server. Two endpoints are equal if they give the same answers."""

    address: str
    model: str
    temperature: float | None
    max_tokens: int | None
    extra: str  # other fields of the request, as JSON
    concurrency: int = field(compare=False)
    timeout: float = field(compare=False)
    retries: int = field(compare=False)
    api_key: str | None = field(compare=False, repr=False)

    def request(
        self, prompt: Prompt, limit: str | None = "max_completion_tokens", schema: bool = True
    ) -> dict[str, Any]:
        """The body of a request. `limit` is the name under which to send `max_tokens`."""
        wanted = {"name": "verdict", "strict": True, "schema": json.loads(prompt.schema)}
        fields = {
            "model": self.model,
            # Some models' chat templates refuse a system message.
            "messages": [{"role": "user", "content": prompt.text()}],
            "temperature": self.temperature,
            **({limit: self.max_tokens} if limit else {}),
            "response_format": {"type": "json_schema", "json_schema": wanted} if schema else None,
        }
        given = {name: value for name, value in fields.items() if value is not None}
        return {**given, **json.loads(self.extra)}

    def key(self) -> str:
        given = self.api_key
        return (os.environ.get("OPENAI_API_KEY", "") if given is None else given).strip()

    def is_set_up(self) -> bool:
        return bool(self.key()) or self.address != _OPENAI

    def without_key(self, text: str) -> str:
        key = self.key()
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


class Answer(NamedTuple):
    text: str
    problem: str = ""  # why the text holds no verdict. It completes "3 of 120 rows ..."
    prompt_tokens: int = 0
    answer_tokens: int = 0


class Failure(NamedTuple):
    """No answer came. Another run may get one."""

    message: str  # it completes "The judge ..."
    problem: str = ""  # set if the row's own text is the cause
    stops: bool = False  # no other request can succeed
    suspect: bool = False  # it stops the run, unless the server has answered before
    is_temporary: bool = False  # the same request may succeed in a moment
    wait: float | None = None  # the seconds that the server asks for


def address_of(given: str | None) -> str:
    address = (os.environ.get("OPENAI_BASE_URL", _OPENAI) if given is None else given).strip()
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    # These messages do not quote the address, because it may hold a key.
    if not is_valid or not address.isprintable():
        raise InputError(
            _(
                "The judge's address (OPENAI_BASE_URL or base_url) must be a URL such as "
                "http://localhost:8000/v1."
            )
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            _("The judge's address cannot hold a password or a query. Put a key in OPENAI_API_KEY.")
        )
    return address.rstrip("/")


def require_client_and_key(endpoint: Endpoint) -> None:
    import_extra("openai", "judge")
    if not endpoint.is_set_up():
        raise InputError(
            _("The judge needs a key in OPENAI_API_KEY, or your own server in OPENAI_BASE_URL.")
        )
    if not re.fullmatch("[ -~]*", endpoint.key()):
        raise InputError(_("The judge's key holds a character that no key has. Copy it again."))


class Connection:
    """Sends requests, and learns from the first replies which fields the server refuses."""

    def __init__(self, endpoint: Endpoint) -> None:
        require_client_and_key(endpoint)
        self._openai = openai = import_extra("openai", "judge")
        self._endpoint = endpoint
        self._takes_schema = True
        self._limit = "max_tokens"
        self.client = openai.AsyncOpenAI(
            base_url=endpoint.address,
            api_key=endpoint.key() or "none",  # the client needs one, though a server may not
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            max_retries=0,  # its own retries miss a waiting time that is given in the body
            # The texts go to the server that was named, and to no other.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def ask(self, prompt: Prompt) -> Answer | Failure:
        outcome = await self._attempt(prompt)
        for retry in range(self._endpoint.retries):
            if isinstance(outcome, Answer) or not outcome.is_temporary:
                break
            wait = 2**retry * random.uniform(0.4, 0.6) if outcome.wait is None else outcome.wait
            await asyncio.sleep(min(wait, _LONGEST_WAIT))
            outcome = await self._attempt(prompt)
        return outcome

    async def _attempt(self, prompt: Prompt) -> Answer | Failure:
        """The client's own errors are never passed on, because they may quote the key."""
        endpoint, schema = self._endpoint, self._takes_schema
        limit = self._limit if endpoint.max_tokens else None
        while True:
            try:
                # The client's timeout is for each piece of a reply. This one is for the whole.
                sending = self._send(endpoint.request(prompt, limit, schema))
                body = await asyncio.wait_for(sending, endpoint.timeout)
            except asyncio.TimeoutError:
                late = _("did not answer in time. Raise timeout, or lower concurrency")
                return Failure(late, is_temporary=True)
            except self._openai.APIConnectionError as error:
                message = _(
                    "cannot be reached ({cause}). Check OPENAI_BASE_URL, and that the server runs",
                    cause=type(error.__cause__).__name__,
                )
                return Failure(message, suspect=True, is_temporary=True)
            except self._openai.APIStatusError as error:
                said, status = str(error.body).lower(), error.status_code
                failure = read_failure(endpoint, status, error.body)
                is_invalid = status in (400, 422)
                if failure.stops or failure.problem == REFUSED:
                    return failure
                wants_new_name = "max_completion_tokens" in said and not failure.problem
                if limit == "max_tokens" and wants_new_name:
                    limit = "max_completion_tokens"
                elif limit and is_invalid and (failure.problem or _ABOUT_LIMIT.search(said)):
                    limit = None  # the server then allows as long an answer as it has room for
                elif schema and not failure.problem and (is_invalid or _ABOUT_SCHEMA.search(said)):
                    schema = False
                else:
                    return failure._replace(wait=_asked_wait(error.response))
            else:
                self._takes_schema, self._limit = schema, limit or self._limit
                return read_reply(endpoint, prompt, body)

    async def _send(self, body: dict[str, Any]) -> object:
        reply = await self.client.chat.completions.with_raw_response.create(
            model=body.pop("model"), messages=body.pop("messages"), extra_body=body
        )
        with suppress(ValueError):
            return reply.http_response.json()
        return None


def read_reply(endpoint: Endpoint, prompt: Prompt, body: Any) -> Answer | Failure:
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        ending = str(choice.get("finish_reason"))
        is_filtered = ending.startswith("content_filter")  # Gemini then sends no message
        message = (choice.get("message") or {}) if is_filtered else choice["message"]
        text = endpoint.without_key(_text_of(message))
        tokens = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
    except (ValueError, LookupError, TypeError, AttributeError):
        return Failure(_("sent something that is no chat reply. Check its address"), suspect=True)
    if ending in _BROKEN_OFF:
        return Failure(_("broke off its answer"), is_temporary=True)
    is_refused = is_filtered or message.get("refusal")
    answer = Answer(text, REFUSED if is_refused else CUT_OFF if ending == "length" else "", *tokens)
    return defect_of(prompt, answer) or answer


def defect_of(prompt: Prompt, answer: Answer) -> Failure | None:
    """Why an answer that the server reports as a success must not be used or cached."""
    # Ollama drops the part of a prompt that does not fit. Only the count of tokens shows it.
    if _SMALLEST_CONTEXT < answer.prompt_tokens < (words := len(prompt.text().split())):
        message = _(
            "read only {tokens:,} tokens of a prompt of {words:,} words",
            tokens=answer.prompt_tokens,
            words=words,
        )
        return Failure(message, TRUNCATED)
    return None if answer.problem or answer.text.strip() else Failure(_("sent an empty answer"))


def _text_of(message: dict[str, Any]) -> str:
    text = message.get("refusal") or message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text)
    # With a schema, LM Studio and vLLM may give the whole JSON answer as the model's reasoning.
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "").strip()
    is_json = reasoning.startswith("{") and reasoning.endswith("}")
    return reasoning if is_json and not str(text).strip() else str(text)


def read_failure(endpoint: Endpoint, status: int | None, body: object) -> Failure:
    """A line of a batch that expired has no status."""
    words = body.get("message") or body.get("detail") if isinstance(body, dict) else None
    quote = shortened(endpoint.without_key(str(words or body)), 300)
    quote = f"HTTP {status}: {quote}" if status else quote
    message, said = _("answered {quote}", quote=quote), str(body).lower()
    if status is None:
        return Failure(message)
    if status == 401:  # OpenAI quotes a part of the key
        return Failure(_ADVICE[status], stops=True)
    if status in _ADVICE:
        return Failure(_ADVICE[status] + f". {quote}", stops=True)
    if status < 400:
        return Failure(_("redirects to another address. Name that one instead"), stops=True)
    if "insufficient_quota" in said:
        return Failure(message, stops=True)
    # A request that is over the limit for a whole minute gets 429 for ever.
    if status == 413 or ("request too large" in said if status == 429 else _TOO_LONG.search(said)):
        return Failure(message, TOO_LONG)
    if _FILTERED.search(said):
        return Failure(message, REFUSED)
    advice = ". " + _("Try temperature=none") if "temperature" in said else ""
    is_temporary = status in (408, 409, 429) or status >= 500
    return Failure(message + advice, suspect=status in (400, 422), is_temporary=is_temporary)


def _asked_wait(response: Any) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := response.headers.get(header, "")):
            return float(value) * unit
    delay = _RETRY_DELAY.search(response.text)  # as Gemini gives it
    return float(delay[1]) if delay else None
