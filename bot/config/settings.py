"""Every setting, and loading them: the environment, then .env, then what the set-up page saved."""

import secrets
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from dotenv.parser import parse_stream
from msgspec.structs import asdict
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.config import addresses
from bot.config.addresses import Channel, channel_name, mail_sender, mail_server
from bot.config.credentials import Credentials, SavedModel, key_from_file, key_from_text, read_private_key
from bot.errors import InputError

_Address = Annotated[str, AfterValidator(addresses.web_address)]
_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _app_id(text: str) -> str:
    if not text.replace(".", "").isalnum() or not (text.isdigit() or text.startswith("Iv")):
        raise ValueError("must be the App ID (a number) or the Client ID from the App's settings page")
    return text


def _normal_key(key: SecretStr) -> SecretStr:
    return SecretStr(read_private_key(key.get_secret_value()))


def _folder(path: Path) -> Path:
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("starts with a home folder that does not exist") from None


def _log_level(text: str) -> str:
    return {"WARN": "WARNING", "TRACE": "DEBUG", "FATAL": "CRITICAL"}.get(text.upper(), text.upper())  # Probot's


def _by_channel_name(given: object) -> dict[str, object]:
    """A bare CHANNELS is some other program's."""
    return {channel_name(name): values for name, values in given.items()} if isinstance(given, dict) else {}


class ModelSettings(BaseSettings):
    """What a preview needs. It runs in other projects' folders, whose .env may mean something else by PORT."""

    model_config = SettingsConfigDict(
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        env_nested_delimiter="__",
        extra="ignore",
        frozen=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )

    data_dir: Annotated[Path, AfterValidator(_folder)] = Field(
        default_factory=lambda: user_data_path("digestbot", appauthor=False)
    )
    llm_base_url: _Address | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_allow_private: bool = False
    llm_send_diffs: bool | None = None
    llm_monthly_tokens: int = Field(default=2_000_000, ge=0)
    llm_context_tokens: int | None = Field(default=None, gt=0)
    llm_timeout: float = Field(default=120.0, gt=0, allow_inf_nan=False)
    _saved_names: frozenset[str] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        stripped = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in stripped.items() if value not in ("", None)}

    @model_validator(mode="after")
    def _whole_model(self) -> Self:
        self.require(("llm_model",), given_any=("llm_base_url", "llm_api_key"))
        if self.llm_model and not self.llm_base_url and ":" not in self.llm_model:
            raise InputError("LLM_BASE_URL must be set too, unless LLM_MODEL names its provider, as in openai:NAME")
        return self

    def is_given(self, name: str) -> bool:
        """Whether the environment or .env sets it, which wins over the admin page."""
        return name in self.model_fields_set - self._saved_names

    def with_model(self, saved: SavedModel | None = None) -> Self:
        """With this model, by default the one saved in DATA_DIR. Nothing of it is mixed into one that is given."""
        if self.is_given("llm_model"):
            return self
        values = asdict(saved or SavedModel.read(self.data_dir))
        values["llm_api_key"] = values["llm_api_key"] and SecretStr(values["llm_api_key"])
        values = {name: value for name, value in values.items() if name != "version" and not self.is_given(name)}
        chosen = self.model_copy(update=values)
        chosen._saved_names = frozenset(values)
        return chosen

    def may_send_code(self, *, is_public: bool) -> bool:
        return is_public if self.llm_send_diffs is None else self.llm_send_diffs

    def require(self, needed: tuple[str, ...], *, given_any: tuple[str, ...]) -> None:
        given = [name.upper() for name in given_any if getattr(self, name) is not None]
        missing = [name.upper() for name in needed if getattr(self, name) is None]
        if given and missing:
            wanted = " and ".join(missing).replace("PRIVATE_KEY", "PRIVATE_KEY (or PRIVATE_KEY_PATH)")
            raise InputError(f"{wanted} must be set too, since {given[0]} is")


class _SourceSettings(ModelSettings):
    """What a preview needs to read GitHub."""

    github_api_url: Annotated[str, AfterValidator(addresses.api_address)] = addresses.GITHUB_API
    github_graphql_url: _Address = Field(default_factory=lambda known: addresses.graphql_of(known["github_api_url"]))
    github_server_url: _Address = Field(default_factory=lambda known: addresses.server_of(known["github_api_url"]))
    github_token: SecretStr | None = None
    retry_delay: _Seconds = 15.0
    history_months: int = Field(default=12, ge=1, le=600)


class Settings(_SourceSettings):
    app_id: Annotated[str, AfterValidator(_app_id)] | None = None
    private_key: Annotated[SecretStr, AfterValidator(_normal_key)] | None = None
    private_key_path: str | None = Field(default=None, repr=False)
    webhook_secret: SecretStr | None = None

    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=0, le=65535)
    public_url: Annotated[str, AfterValidator(addresses.public_address)] | None = None
    database_url: Annotated[str, AfterValidator(addresses.database_address)] = Field(
        default_factory=lambda known: f"sqlite:///{known['data_dir'] / 'digestbot.db'}",
        validate_default=False,
        repr=False,
    )

    channels: Annotated[dict[str, Channel], NoDecode, BeforeValidator(_by_channel_name)] = {}
    smtp_url: Annotated[SecretStr, AfterValidator(mail_server)] | None = None
    mail_from: Annotated[str, AfterValidator(mail_sender)] | None = None

    write_interval: _Seconds = 1.0
    worker_timeout: float = Field(default=30.0, gt=0, allow_inf_nan=False)
    build_processes: int = Field(default=2, ge=1, le=64)
    build_timeout: float = Field(default=900.0, gt=0, allow_inf_nan=False)
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"], BeforeValidator(_log_level)] = "INFO"
    log_format: Annotated[Literal["text", "json"], BeforeValidator(str.lower)] = "text"

    @model_validator(mode="after")
    def _can_send_mail(self) -> Self:
        for name, channel in self.channels.items():
            if channel.recipients and not (self.smtp_url and self.mail_from):
                raise InputError(f"SMTP_URL and MAIL_FROM must be set, since CHANNELS__{name.upper()}__URL is mailto:")
        return self

    def channel(self, name: str, owner: str) -> Channel | None:
        """None unless that organisation or account may use it."""
        channel = self.channels.get(channel_name(name))
        return channel if channel and channel.owner.lower() == owner.lower() else None

    @property
    def webhook_url(self) -> str | None:
        """None if GitHub could not reach it: a manifest that names localhost is refused."""
        if not self.public_url or (addresses.is_local(self.public_url) and not addresses.is_local(self.github_api_url)):
            return None
        return f"{self.public_url}/webhook"

    @property
    def configured(self) -> bool:
        return self.app_id is not None and self.private_key is not None


_APP = ("app_id", "private_key", "webhook_secret")
_PROBLEMS = {
    "missing": "must be set",
    "extra_forbidden": "is not a setting; a channel has URL, OWNER and PRIVATE",
    "model_type": "is not a setting; add __URL, __OWNER or __PRIVATE to its name",
}
GITHUB_ADDRESSES = ("github_api_url", "github_graphql_url", "github_server_url")


def load_model_settings() -> ModelSettings:
    return _validated(ModelSettings, {}).with_model()


def load_source_settings() -> Settings:
    """For a command that only reads GitHub: the server's own settings keep their defaults, whatever .env says."""
    given = _validated(_SourceSettings, _implied_address(_validated(_SourceSettings, {})))
    return Settings.model_construct(given.model_fields_set, **dict(given))


def load_settings(**overrides: Any) -> Settings:
    """An override of None is no override, so a command can pass its options as they came."""
    overrides = {name: value for name, value in overrides.items() if value is not None or name == "_env_file"}
    settings = _validated(Settings, overrides)
    implied = _saved(settings) | _implied_address(settings)
    if settings.private_key_path and not settings.private_key:
        try:
            implied["private_key"] = key_from_file(settings.private_key_path)
        except ValueError as error:
            raise InputError(f"PRIVATE_KEY_PATH {error}") from None
    if implied:
        settings = _validated(Settings, overrides | implied)
    settings.require(_APP, given_any=("app_id", "private_key"))
    return settings.with_model()


def save_credentials(settings: Settings, app_id: str | int, private_key: str, webhook_secret: str | None) -> Settings:
    """Returns the settings that the next start will have. A WEBHOOK_SECRET that is set wins; with none, one is made."""
    secret = settings.webhook_secret or SecretStr(webhook_secret or secrets.token_hex(32))
    saved = Credentials(
        app_id=str(app_id),
        private_key=key_from_text(private_key),
        webhook_secret=secret.get_secret_value(),
        **settings.model_dump(include=set(GITHUB_ADDRESSES)),
    )
    saved.write(settings.data_dir)
    app = {"app_id": saved.app_id, "private_key": SecretStr(saved.private_key), "webhook_secret": secret}
    return settings.model_copy(update=app)


def _implied_address(settings: _SourceSettings) -> dict[str, str]:
    is_implied = settings.model_fields_set & {"github_server_url", "github_api_url"} == {"github_server_url"}
    return {"github_api_url": addresses.api_of(settings.github_server_url)} if is_implied else {}


def _saved(settings: Settings) -> dict[str, str]:
    """What the set-up page saved and the environment leaves open. Another App's credentials are never mixed in."""
    saved = Credentials.read(settings.data_dir)
    if saved is None or settings.app_id not in (None, saved.app_id):
        return {}
    names = set(_APP) - settings.model_fields_set
    if settings.model_fields_set.isdisjoint(GITHUB_ADDRESSES):
        names.update(GITHUB_ADDRESSES)
    return {name: getattr(saved, name) for name in names}


_S = TypeVar("_S", bound=ModelSettings)


def _validated(kind: type[_S], values: dict[str, Any]) -> _S:
    try:
        if kind is Settings and (path := values.get("_env_file", ".env")) and Path(path).is_file():
            _check_env_file(path)
        return kind(**values)
    except UnicodeDecodeError:
        raise InputError(".env is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read .env: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must").partition(", unable")[0]
        name = "__".join(map(str, first["loc"])).upper()
        raise InputError(f"{name} {_PROBLEMS.get(first['type'], problem)}") from None


def _check_env_file(path: str) -> None:
    """dotenv would skip a line that it cannot read, and the app would start without that setting."""
    with open(path, encoding="utf-8-sig") as file:
        for binding in parse_stream(file):
            if binding.error:
                text = binding.original.string
                line = binding.original.line + text[: -len(text.lstrip())].count("\n")
                raise InputError(f"line {line} of .env is not NAME=value (a key of several lines needs double quotes)")
