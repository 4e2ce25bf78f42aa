"""What a digest's owners ask of its writer."""

from dataclasses import dataclass

from bot.config.digest_yml import Config, Readers, Style


@dataclass(frozen=True, slots=True)
class Brief:
    style: Style = "standard"
    language: str = "en"
    audience: Readers | None = None
    guidance: str | None = None

    @classmethod
    def of(cls, config: Config) -> "Brief":
        return cls(config.style, config.language, config.audience, config.guidance or None)

    @property
    def is_english(self) -> bool:
        return self.language.partition("_")[0] == "en"

    @property
    def keys_needing_a_model(self) -> list[str]:
        """Those of digest.yml that are set, and that the built-in writer cannot follow."""
        is_set = {"language": not self.is_english, "audience": self.audience is not None}
        return [key for key in is_set if is_set[key]]
