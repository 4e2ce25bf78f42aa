"""What the editor is likely to take for a digest, before it has begun."""

from dataclasses import dataclass

from bot.config.settings import ModelSettings
from bot.domain.scope import ScopeKind

_INPUT_OF_A_REPOSITORY = 35_000
_INPUT_OF_EACH_CHANGE = 100
_MOST_INPUT_OF_A_REPOSITORY = 120_000
_INPUT_OF_ANOTHER_DIGEST = 12_000
_OUTPUT = 1_600


@dataclass(frozen=True)
class Cost:
    tokens: int
    dollars: float | None
    """None if the model's price is not known."""


def estimate(settings: ModelSettings, kind: ScopeKind, changes: int) -> Cost:
    from genai_prices import Usage, calc_price  # slow to import; it brings its own list of prices

    of_a_repository = min(_INPUT_OF_A_REPOSITORY + _INPUT_OF_EACH_CHANGE * changes, _MOST_INPUT_OF_A_REPOSITORY)
    read = of_a_repository if kind == "repository" else _INPUT_OF_ANOTHER_DIGEST
    usage = Usage(input_tokens=read, output_tokens=_OUTPUT)
    provider, _, name = str(settings.llm_model).partition(":")
    try:
        if settings.llm_base_url:
            price = calc_price(usage, str(settings.llm_model), provider_api_url=settings.llm_base_url)
        else:
            price = calc_price(usage, name, provider_id=provider)
    except LookupError:
        return Cost(read + _OUTPUT, None)
    return Cost(read + _OUTPUT, float(price.total_price))
