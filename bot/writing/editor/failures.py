"""Why a model gave no text, and the cap on what it may spend."""

from typing import Literal, Protocol, get_args

from bot.errors import InputError

_OfTheServer = Literal["timed_out", "unreachable", "untrusted", "unavailable", "rate_limited", "rejected"]
_OfTheSettings = Literal["cap", "bad_key", "no_such_model", "no_such_provider", "provider_incomplete"]
_OfTheText = Literal["too_long", "bad_answer", "nothing_to_tell"]
Failure = Literal[_OfTheServer, _OfTheSettings, _OfTheText]
SENTENCES: dict[Failure, str] = {
    "cap": "this month's LLM_MONTHLY_TOKENS are used up",
    "timed_out": "the model gave no answer within LLM_TIMEOUT",
    "unreachable": "the model's server cannot be reached; check LLM_BASE_URL, HTTPS_PROXY and NO_PROXY",
    "untrusted": "the TLS certificate of the model's server is not trusted; set SSL_CERT_FILE to your CA bundle",
    "unavailable": "the model's server is overloaded or failing, or is no chat API",
    "rate_limited": "the model's rate limit or quota is used up",
    "bad_key": "the model's server refused the key; check LLM_API_KEY",
    "no_such_model": "the model was not found; check LLM_MODEL, and that LLM_BASE_URL has its path, usually /v1",
    "no_such_provider": "LLM_MODEL names no installed provider; use openai:, anthropic:, google: or azure:",
    "provider_incomplete": "the provider needs LLM_API_KEY, and Azure an AZURE_OPENAI_ENDPOINT ending in /openai/v1",
    "rejected": "the model's server refused the request; check LLM_MODEL",
    "too_long": "the request does not fit the model's context; set LLM_CONTEXT_TOKENS to its size",
    "bad_answer": "nothing that the model wrote passed the checks",
    "nothing_to_tell": "the digest has no work that the editor may read",
}


class ModelError(InputError):
    """Its message holds no secret, no prompt and no answer, so it is safe to log."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(SENTENCES[failure])
        self.failure = failure
        self.is_about_this_text = failure in get_args(_OfTheText)
        """Whether asking the same again would only cost the same again."""


class Allowance(Protocol):
    """One calendar month's tokens."""

    async def left(self) -> int: ...

    async def spend(self, tokens: int) -> None: ...
