"""The connection to a model: its provider, the monthly cap, and failures as codes. It is slow to import."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import UnionType
from typing import Any

import httpx2
import pydantic_ai
from pydantic_ai import exceptions
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.settings import ModelSettings as RequestSettings

from bot.config.settings import ModelSettings
from bot.network import proxy_for
from bot.writing.editor.failures import Allowance, Failure, ModelError

# The banner also asks the library's makers for its newest version.
pydantic_ai.BANNER_ENABLED = False
# These log the address and the text of each request.
for _name in ("httpx2", "openai", "anthropic", "google_genai"):
    logging.getLogger(_name).setLevel(logging.WARNING)

SMALL_CONTEXT = 8192
_USUAL_CONTEXT = 128_000
_OLLAMA_PORT = 11434
_LONGEST_ANSWER = 12_000
"""Tokens, with room for reasoning. Some providers count this against their quota, however short the answer."""
_RETRIES = 3
_FAILURES: dict[Failure, type[Exception] | UnionType] = {
    "timed_out": TimeoutError | exceptions.ModelTimeoutError,
    "bad_key": exceptions.ModelAuthenticationError,
    "no_such_model": exceptions.ModelNotFoundError,
    "too_long": exceptions.ModelContextWindowExceededError,
    "rate_limited": exceptions.ModelRateLimitError | exceptions.ModelQuotaExceededError,
    "rejected": exceptions.ModelRequestRejectedError,
    "unreachable": exceptions.ModelConnectionError,
    "bad_answer": exceptions.UnexpectedModelBehavior | exceptions.UsageLimitExceeded,
}
_BY_STATUS: dict[int, Failure] = {400: "rejected", 401: "bad_key", 403: "bad_key", 404: "no_such_model"}


class Metered(WrapperModel):
    """Pays for each request from the monthly cap, and raises ModelError for one that fails."""

    def __init__(self, model: Model, settings: ModelSettings, allowance: Allowance | None) -> None:
        super().__init__(model)
        self._timeout = settings.llm_timeout
        self._allowance = allowance
        is_ollama = bool(settings.llm_base_url) and httpx2.URL(str(settings.llm_base_url)).port == _OLLAMA_PORT
        # Ollama cuts a prompt that is too long without a word, so its context cannot be found by trying.
        assumed = SMALL_CONTEXT if is_ollama else min(model.context_window or _USUAL_CONTEXT, _USUAL_CONTEXT)
        self.context = settings.llm_context_tokens or assumed

    async def request(
        self, messages: list[ModelMessage], model_settings: RequestSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse:
        if self._allowance and await self._allowance.left() <= 0:
            raise ModelError("cap")
        own = RequestSettings(max_tokens=min(self.context // 3, _LONGEST_ANSWER), max_retries=_RETRIES)
        estimate = sum(len(str(getattr(part, "content", ""))) for each in messages for part in each.parts) // 4
        try:
            async with asyncio.timeout(self._timeout):
                response = await super().request(messages, own | (model_settings or {}), parameters)
        except TimeoutError:
            await self._spend(estimate)  # the provider may charge for it
            raise
        await self._spend(response.usage.total_tokens or estimate)
        return response

    async def _spend(self, tokens: int) -> None:
        if self._allowance:
            await self._allowance.spend(tokens)


@asynccontextmanager
async def connected(settings: ModelSettings, allowance: Allowance | None) -> AsyncIterator[Metered]:
    """Raises ModelError, which never quotes the server: its words can hold the prompt or the key."""
    # The client's own time-out would be retried, and each try may be charged for.
    options: dict[str, Any] = {"timeout": httpx2.Timeout(settings.llm_timeout + 1, connect=10)}
    if settings.llm_base_url:
        options |= {"proxy": proxy_for(str(settings.llm_base_url)), "trust_env": False}
        options["event_hooks"] = {"request": [_drop_openai_account]}
    async with httpx2.AsyncClient(verify=await asyncio.to_thread(ssl.create_default_context), **options) as http:
        try:
            yield Metered(await asyncio.to_thread(_model, settings, http), settings, allowance)
        except (TimeoutError, exceptions.AgentRunError) as error:
            raise ModelError(failure_of(error)) from None


def failure_of(error: Exception) -> Failure:
    if "CERTIFICATE_VERIFY_FAILED" in repr(error.__cause__ and error.__cause__.__cause__):
        return "untrusted"
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0
    known = (code for code, kind in _FAILURES.items() if isinstance(error, kind))
    return next(known, _BY_STATUS.get(status, "unavailable"))


async def _drop_openai_account(request: httpx2.Request) -> None:
    """The client reads it from OPENAI_* variables, whichever server is configured."""
    for name in ("OpenAI-Organization", "OpenAI-Project"):
        request.headers.pop(name, None)


def _model(settings: ModelSettings, http: httpx2.AsyncClient) -> Model:
    key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
    name = str(settings.llm_model)
    if settings.llm_base_url:
        # Not OpenAIProvider, which would send OPENAI_API_KEY to whichever server is configured.
        server = OpenAICompatibleProvider("server", base_url=str(settings.llm_base_url), api_key=key, http_client=http)
        return OpenAIChatModel(name, provider=server)

    def provider(provider_name: str) -> Provider[Any]:
        kind: Any = infer_provider_class(provider_name)
        made: Provider[Any] = kind(api_key=key, http_client=http)
        return made

    try:
        return infer_model(name, provider)
    except (ValueError, TypeError, ImportError):
        raise ModelError("no_such_provider") from None
    except exceptions.UserError:
        raise ModelError("provider_incomplete") from None
