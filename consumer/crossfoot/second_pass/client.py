"""The Anthropic API. Each method makes its call once, and raises `CallFailed`: `Caller` does the retries.

This is the only module that imports the SDK, which takes a second or more to load.
"""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote

import anthropic
import httpx2
from anthropic.types.messages import MessageBatchIndividualResponse

from crossfoot.errors import CrossfootError
from crossfoot.messages.answer import TokenCounts
from crossfoot.second_pass.requests import CallFailed, Medium, Reply, Request

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 5.0
_BATCH_SECONDS = 300.0
_LONGEST_EXPLANATION = 300
_WORKSPACE_HEADER = "anthropic-workspace-id"
# These come as a plain 400, which only its message tells from a fault in the request.
_CANNOT_SPEND = re.compile(
    "usage limits?|spend limit|credit balance|lack of credits|insufficient credits", re.IGNORECASE
)
_AN_ADDRESS = re.compile(r"https?://\S+")


class Client:
    def __init__(self, timeout_seconds: float) -> None:
        # Only the variable counts: the SDK would go on to look for a developer's own login on disk.
        key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
        if not key:
            raise CrossfootError("the policy asks for a model, and ANTHROPIC_API_KEY is not set")
        if not (key.isascii() and key.isprintable()):
            raise CrossfootError("ANTHROPIC_API_KEY holds a character that no key has")
        workspace = os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
        if not (workspace.isascii() and workspace.isprintable()):
            raise CrossfootError("ANTHROPIC_WORKSPACE_ID holds a character that no id has")
        self._api = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=_base_url(),
            max_retries=0,  # its retries sleep for as long as the server says, and may pay for a batch twice
            timeout=anthropic.Timeout(timeout_seconds, connect=_CONNECT_SECONDS),
            default_headers={_WORKSPACE_HEADER: workspace} if workspace else None,
            open_telemetry=False,  # traces can be told to hold the page
        )

    async def close(self) -> None:
        await self._api.close()

    async def check_model(self, model: str, setting: str) -> None:
        """Costs no tokens. A gateway that does not list models, or a key that may not, has the benefit of the doubt."""
        with _translated_errors(), suppress(anthropic.PermissionDeniedError):
            with suppress(anthropic.NotFoundError):
                about = await self._api.models.retrieve(model, timeout=_CONNECT_SECONDS)
                if about.lifecycle == "retired":
                    raise CallFailed("model", f'{setting}: the model "{model}" is retired')
                if (ability := about.capabilities and about.capabilities.structured_outputs) and not ability.supported:
                    raise CallFailed("model", f'{setting}: the model "{model}" does not support structured outputs')
                return
            with suppress(anthropic.NotFoundError):
                known = [each.id for each in (await self._api.models.list(limit=1000, timeout=_CONNECT_SECONDS)).data]
                if known and model not in known:
                    nearest = get_close_matches(model, known, n=1, cutoff=0)[0]
                    raise CallFailed("model", f'{setting}: the API has no model "{model}"; did you mean "{nearest}"?')

    async def ask(self, request: Request) -> Reply:
        """An original that the API refuses, or cannot fetch, gives way to the page's text."""
        for medium in request.media[:-1]:
            try:
                return await self._ask(request, medium)
            except CallFailed as failure:
                if failure.cause != "request":
                    raise
                log.warning("an original was not read as %s: %s", medium, failure)
        return await self._ask(request, "text")

    async def _ask(self, request: Request, medium: Medium) -> Reply:
        with _translated_errors():
            try:
                return _reply(await self._api.messages.create(**request.parameters(medium)))
            except anthropic.NotFoundError:
                problem = f'the API at {self._api.base_url.host} has no model "{request.model}"'
                raise CallFailed("model", f"{problem}, or ANTHROPIC_BASE_URL is wrong") from None

    async def send_batch(self, requests: Iterable[Request]) -> str:
        """Gives the batch's id. Each reply will be named by its request's key."""
        parameters = {request.key: request.parameters(batched=True) for request in requests}
        batch: Any = [{"custom_id": key, "params": each} for key, each in parameters.items()]
        with _translated_errors():
            return str((await self._api.messages.batches.create(requests=batch, timeout=_BATCH_SECONDS)).id)

    async def batch_replies(self, batch_id: str) -> dict[str, Reply] | None:
        """None until the batch has ended. Requests that failed or expired in it are left out."""
        with _translated_errors():
            if (await self._api.messages.batches.retrieve(batch_id)).processing_status != "ended":
                return None
            # The SDK's own call follows the batch's `results_url`, which would take the key past a gateway.
            results = await self._api.get(
                f"/v1/messages/batches/{quote(batch_id, safe='')}/results",
                cast_to=bytes,
                options={"timeout": _BATCH_SECONDS, "headers": {"Accept": "application/binary"}},
            )
            lines = (
                MessageBatchIndividualResponse.construct(**json.loads(each)) for each in results.splitlines() if each
            )
            return {line.custom_id: _reply(line.result.message) for line in lines if line.result.type == "succeeded"}

    async def cancel_batch(self, batch_id: str) -> None:
        with _translated_errors():
            await self._api.messages.batches.cancel(batch_id, timeout=_CONNECT_SECONDS)


def _base_url() -> str:
    url = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or "https://api.anthropic.com"
    with suppress(httpx2.InvalidURL):
        if (parts := httpx2.URL(url)).scheme in ("http", "https") and parts.host:
            return url
    raise CrossfootError("ANTHROPIC_BASE_URL is not an address that starts with https:// or http://")


def _reply(message: anthropic.types.Message) -> Reply:
    usage = message.usage
    tokens = TokenCounts(
        input=usage.input_tokens,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        output=usage.output_tokens,
    )
    return Reply(message.stop_reason, "".join(block.text for block in message.content if block.type == "text"), tokens)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        raise _failure_for_status(error) from None
    except (anthropic.APITimeoutError, httpx2.TimeoutException):
        raise CallFailed("timeout", "the API did not answer in time") from None
    except (anthropic.APIConnectionError, httpx2.HTTPError):
        raise CallFailed("connection", "the API cannot be reached") from None
    except (anthropic.AnthropicError, AttributeError, TypeError, ValueError):
        # The SDK does not validate a response of status 200, which may be a proxy's web page.
        raise CallFailed("server", "what came back is not a response of the Anthropic API") from None


def _failure_for_status(error: anthropic.APIStatusError) -> CallFailed:
    status = error.status_code
    reason = _AN_ADDRESS.sub("(an address)", str(error.api_message or "no reason given"))  # it may be signed
    said = f"{status}: {reason[:_LONGEST_EXPLANATION]}"
    if status == 401:
        return CallFailed("credentials", "the API refuses the key in ANTHROPIC_API_KEY (401)")
    if status == 403:
        return CallFailed("credentials", f"the key in ANTHROPIC_API_KEY lacks a permission ({said})")
    if status == 400 and _WORKSPACE_HEADER in reason.lower():
        return CallFailed(
            "credentials", f"set ANTHROPIC_WORKSPACE_ID to the workspace that this key is to use ({said})"
        )
    if status == 402 or "spend_limit" in (error.error_code or "") or (status == 400 and _CANNOT_SPEND.search(reason)):
        return CallFailed("spend_limit", f"the account cannot spend more ({said})")
    wait = error.response.headers.get("retry-after", "")
    wait_seconds = float(wait) if wait.isdecimal() else 0
    if status == 429:
        return CallFailed("rate_limit", "the API's rate limit is reached (429)", wait_seconds)
    if status >= 500 or status in (408, 409):
        return CallFailed("server", f"the API is failing ({status})", wait_seconds)
    return CallFailed("request", f"the API refuses the request ({said})")
