"""Chat completions at any OpenAI-compatible endpoint."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Annotated, Any

import openai
from pydantic import BaseModel, Field, ValidationError

from generation.building import service
from generation.building.engines import Engine, key_for, key_variable
from generation.building.service import Answered, Failed, Rejected, Throttled
from tacomet.addresses import is_loopback
from tacomet.building.options import AskingOptions
from tacomet.building.prices import Usage
from tacomet.building.questions import Answer, Chat
from tacomet.errors import InputError, TacometError

# A 429 with one of these will not pass by waiting.
_OUT_OF_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)
_PROMPT_REFUSED = ("content_filter", "content_policy_violation", "invalid_prompt")
_MAY_CONCERN_ONE_PROMPT = (400, 403, 413, 422)

_Tokens = Annotated[int, Field(ge=0, le=10**8)]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: _Tokens = 0
    completion_tokens: _Tokens = 0
    total_tokens: _Tokens = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None  # read apart, so that a fault in it does not waste the reply


class ChatEndpoint:
    questions_at_once = 1

    def __init__(self, engine: Engine, options: AskingOptions) -> None:
        self._engine, self._options, self._key = engine, options, key_for(engine)
        self._limit_name = "max_tokens"
        self._client = openai.OpenAI(
            base_url=engine["address"],
            api_key=self._key or "none",  # given none, the SDK would send OPENAI_API_KEY
            admin_api_key="",
            default_headers=None if engine["endpoint"] == "openai" else self._own_headers(),
            max_retries=0,  # its own retries would spend outside the cap
            timeout=options.timeout,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not is_loopback(engine["address"]),  # a proxy would see the key
            ),
        )

    def call(self, questions: Sequence[Chat]) -> Answered:
        (chat,), limit_name = questions, self._limit_name
        body: dict[str, Any] = {"model": self._engine["label"], "messages": chat.messages()}
        body[limit_name] = self._options.max_tokens
        if self._options.temperature is not None:
            body["temperature"] = self._options.temperature
        try:
            reply = self._client.post("/chat/completions", body=body, cast_to=object)
            completion = _Completion.model_validate(reply)
        except openai.APIStatusError as error:
            if error.status_code == 400 and error.code in _PROMPT_REFUSED:
                return Answered([Answer("", "refused")], Usage())
            if limit_name == "max_tokens" and _wants_new_limit_name(error):
                self._limit_name = "max_completion_tokens"  # which older servers would ignore
                return self.call(questions)
            raise self._explained(error) from None
        except openai.APIConnectionError as error:
            raise service.connection_failure(error) from None
        except ValueError:
            raise service.unreadable_reply() from None
        return Answered([_answer(completion.choices[0])], _usage(completion.usage))

    def close(self) -> None:
        self._client.close()

    def _own_headers(self) -> dict[str, Any]:
        """Without those that the SDK takes from the environment, which are meant for `openai`."""
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        ambient = [line.partition(":")[0].strip() for line in lines if ":" in line]
        names = ("OpenAI-Organization", "OpenAI-Project", *ambient)
        omitted = {name: openai.Omit() for name in names if name.lower() != "authorization"}
        return {**omitted, "Authorization": f"Bearer {self._key or 'none'}"}

    def _explained(self, error: openai.APIStatusError) -> TacometError | Throttled | Failed:
        status, wait = error.status_code, retry_after(error.response.headers)
        if status == 402 or error.code in _OUT_OF_CREDIT or error.type in _OUT_OF_CREDIT:
            return TacometError("The endpoint's account has no credit or quota left.")
        if status == 429 or (status == 503 and wait is not None):
            return Throttled(wait)
        if status in (408, 409) or status >= 500:
            return service.server_failure(status)
        if status in (401, 403):  # its message would show a part of the key
            rejected = Rejected(
                f"it denied access (status {status})", f"Check {key_variable(self._engine)}."
            )
        else:
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            rejected = Rejected(
                f"it answered with status {status}: {service.shown(str(said or ''), self._key)}",
                "Check the model's name, the settings and the address, which usually ends in /v1.",
            )
        return rejected if status in _MAY_CONCERN_ONE_PROMPT else InputError(str(rejected))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _wants_new_limit_name(error: openai.APIStatusError) -> bool:
    return error.status_code == 400 and "max_completion_tokens" in error.message


def _answer(choice: _Choice) -> Answer:
    text = choice.message.content or ""
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Answer(choice.message.refusal or text, "refused")
    return Answer(text, "complete" if choice.finish_reason == "stop" else "cut_off")


def _usage(reported: object) -> Usage | None:
    try:
        usage = _Usage.model_validate(reported)
    except ValidationError:
        return None
    # Some servers count hidden reasoning in the total alone, and one that counts nothing says 0.
    output = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
    return Usage(usage.prompt_tokens, output) if usage.prompt_tokens else None
