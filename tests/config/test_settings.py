import base64
import json
import stat
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa

from bot.config.settings import Settings, load_model_settings, load_settings, save_credentials
from bot.errors import InputError


def pem_of(key, form=serialization.PrivateFormat.PKCS8):
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


KEY = pem_of(rsa.generate_private_key(65537, 1024), serialization.PrivateFormat.TraditionalOpenSSL)
OTHER_KEY = pem_of(rsa.generate_private_key(65537, 1024))
APP = {"APP_ID": "12", "PRIVATE_KEY": KEY, "WEBHOOK_SECRET": "hunter2"}


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """Starts with no settings but DATA_DIR, in an empty folder. Call it to set variables."""
    monkeypatch.chdir(tmp_path)
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    set_variables(DATA_DIR=str(tmp_path / "data"))
    return set_variables


def error_of_loading():
    with pytest.raises(InputError) as caught:
        load_settings(_env_file=".env")
    return str(caught.value)


def test_defaults(tmp_path):
    settings = load_settings()
    assert not settings.configured
    assert (settings.host, settings.port, settings.history_months) == ("127.0.0.1", 3000, 12)
    assert settings.database_url == f"sqlite:///{tmp_path}/data/digestbot.db"
    assert settings.github_graphql_url == "https://api.github.com/graphql"
    assert not settings.data_dir.exists()


def test_blank_values_and_absent_options_are_not_set(environment):
    environment(APP_ID="", PORT=" ", PUBLIC_URL="", HOST=" 0.0.0.0\r")
    settings = load_settings(host=None, history_months=3)
    assert (settings.app_id, settings.port, settings.host, settings.history_months) == (None, 3000, "0.0.0.0", 3)


KEY_FORMS = {
    "as it is": KEY,
    "literal \\n": KEY.replace("\n", "\\n"),
    "escaped twice": KEY.replace("\n", "\\\\n"),
    "quotes kept by docker": '"' + KEY.replace("\n", "\\r\\n") + '"',
    "CRLF": KEY.replace("\n", "\r\n"),
    "line breaks as spaces": KEY.replace("\n", " "),
    "line breaks lost": KEY.replace("\n", ""),
    "base64": base64.b64encode(KEY.encode()).decode(),
    "wrapped base64": base64.encodebytes(KEY.encode()).decode(),
    "a path": "app.pem",
}


@pytest.mark.parametrize("form", KEY_FORMS)
def test_a_key_in_any_form_is_the_same_key(form, environment):
    Path("app.pem").write_text(KEY)
    environment(**APP | {"PRIVATE_KEY": KEY_FORMS[form]})
    assert load_settings().private_key.get_secret_value() == KEY


@pytest.mark.parametrize("key_line", [f'PRIVATE_KEY="{KEY}"', "PRIVATE_KEY_PATH=app.pem"], ids=["inline", "path"])
def test_files_saved_on_windows(key_line, environment):
    Path("app.pem").write_text(KEY, "utf-8-sig", newline="\r\n")
    lines = f"APP_ID=12\nexport WEBHOOK_SECRET = 'a #b'\n{key_line}\nPORT=1 # mine\nUNRELATED=1\n"
    Path(".env").write_text(lines, "utf-8-sig", newline="\r\n")
    environment(PORT="2")
    settings = load_settings(_env_file=".env")
    assert (settings.app_id, settings.webhook_secret.get_secret_value(), settings.port) == ("12", "a #b", 2)
    assert settings.private_key.get_secret_value() == KEY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("APP_ID=1".encode("utf-16"), ".env is not UTF-8 text; save it as UTF-8"),
        (f"PRIVATE_KEY={KEY}".encode(), "a key of several lines needs double quotes"),
        (b"PORT=1\n\nWEBHOOK_SECRET: hunter2", "line 3 of .env is not NAME=value"),
    ],
    ids=["UTF-16", "unquoted key", "colon"],
)
def test_an_unreadable_env_file_is_named(content, message):
    Path(".env").write_bytes(content)
    assert message in error_of_loading()


@pytest.mark.parametrize(
    ("given", "api", "graphql", "server"),
    [
        ("https://api.github.com/", "https://api.github.com", "https://api.github.com/graphql", "https://github.com"),
        ("https://GitHub.com", "https://api.github.com", "https://api.github.com/graphql", "https://github.com"),
        ("https://git.test/api/v3/", "https://git.test/api/v3", "https://git.test/api/graphql", "https://git.test"),
        ("https://api.a.ghe.com", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql", "https://a.ghe.com"),
        ("http://127.0.0.1:9", "http://127.0.0.1:9", "http://127.0.0.1:9/graphql", "http://127.0.0.1:9"),
    ],
)
def test_github_addresses_derive_from_the_api(given, api, graphql, server, environment):
    environment(GITHUB_API_URL=given)
    settings = load_settings()
    assert (settings.github_api_url, settings.github_graphql_url, settings.github_server_url) == (api, graphql, server)


def test_a_server_address_alone_keeps_credentials_off_github_com(environment):
    environment(GITHUB_SERVER_URL="https://git.test/")
    settings = load_settings()
    assert settings.github_api_url == "https://git.test/api/v3"
    assert settings.github_graphql_url == "https://git.test/api/graphql"


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("PUBLIC_URL", "https://bot.test/", "https://bot.test"),
        ("PUBLIC_URL", "https://bot.test/digests/webhook", "https://bot.test/digests"),
        ("GITHUB_GRAPHQL_URL", "https://graph.test/", "https://graph.test"),
        ("DATABASE_URL", "postgres://a:b@db/c?sslmode=require", "postgresql+psycopg://a:b@db/c?sslmode=require"),
        ("DATABASE_URL", "postgresql:///c?host=/run/pg", "postgresql+psycopg:///c?host=/run/pg"),
        ("DATABASE_URL", "postgresql+asyncpg://db/c", "postgresql+psycopg://db/c"),
        ("LOG_LEVEL", "warn", "WARNING"),
        ("LOG_FORMAT", "JSON", "json"),
    ],
)
def test_values_are_made_canonical(name, given, expected, environment):
    environment(**{name: given})
    assert getattr(load_settings(), name.lower()) == expected


WRONG = [
    ("APP_ID", "hunter2"),
    ("APP_ID", ""),
    ("WEBHOOK_SECRET", ""),
    ("PRIVATE_KEY", ""),
    ("PRIVATE_KEY", "hunter2"),
    ("PRIVATE_KEY", KEY[:400]),
    ("PRIVATE_KEY", KEY[:200] + KEY[265:]),
    ("PRIVATE_KEY", "hunter2é" * 50),
    ("PRIVATE_KEY", pem_of(ed25519.Ed25519PrivateKey.generate())),
    ("PORT", "hunter2"),
    ("PORT", "65536"),
    ("PUBLIC_URL", "bot.test"),
    ("GITHUB_API_URL", "https://a:hunter2@git.test:port"),
    ("DATABASE_URL", "mysql://a:hunter2@db/c"),
    ("DATABASE_URL", "postgres://a:hunter2"),
    ("DATABASE_URL", "sqlite://"),
    ("DATA_DIR", "~no-such-user/data"),
    ("HISTORY_MONTHS", "0"),
    ("WRITE_INTERVAL", "nan"),
    ("LOG_LEVEL", "loud"),
    ("LLM_API_KEY", "hunter2"),
    ("LLM_MODEL", "small"),
]


@pytest.mark.parametrize(("name", "value"), WRONG, ids=[name for name, _ in WRONG])
def test_a_wrong_or_missing_setting_is_named_and_not_shown(name, value, environment):
    environment(**APP | {name: value})
    message = error_of_loading()
    assert name in message
    assert "\n" not in message and "hunter2" not in message and KEY[40:60] not in message


@pytest.mark.parametrize(
    ("path", "message"), [("gone.pem", "cannot read gone.pem"), (KEY, "goes in PRIVATE_KEY")], ids=["missing", "key"]
)
def test_a_wrong_key_path(path, message, environment):
    environment(PRIVATE_KEY_PATH=path)
    assert error_of_loading().startswith("PRIVATE_KEY_PATH")
    assert message in error_of_loading()


def test_printing_settings_shows_no_secret(environment):
    environment(**APP, DATABASE_URL="postgres://a:hunter2@db/c", GITHUB_TOKEN="hunter2")
    assert "hunter2" not in repr(load_settings())


def test_a_preview_ignores_another_projects_settings(environment):
    environment(DATABASE_URL="mysql://db/shop", PRIVATE_KEY="0x1", LLM_BASE_URL="http://model.test/v1/", LLM_MODEL="m")
    assert load_model_settings().llm_base_url == "http://model.test/v1"


def test_saved_credentials_are_private_and_come_back():
    saved = save_credentials(load_settings(github_api_url="https://git.test/api/v3"), 12, KEY, "hunter2")
    assert saved.configured
    assert load_settings().model_dump() == saved.model_dump()
    assert [stat.S_IMODE(file.stat().st_mode) for file in saved.data_dir.iterdir()] == [0o600]


def test_a_webhook_secret_is_made_when_github_gives_none():
    save_credentials(load_settings(), 12, KEY, None)
    assert len(load_settings().webhook_secret.get_secret_value()) == 64


def test_the_environment_wins_over_saved_credentials(environment):
    save_credentials(load_settings(), 12, KEY, "hunter2")
    Path("rotated.pem").write_text(OTHER_KEY)
    environment(PRIVATE_KEY_PATH="rotated.pem")
    assert (load_settings().app_id, load_settings().private_key.get_secret_value()) == ("12", OTHER_KEY)
    environment(APP_ID="13")
    assert error_of_loading() == "WEBHOOK_SECRET must be set too, since APP_ID is"


def write_saved(content):
    Path("data").mkdir()
    Path("data/credentials.json").write_text(content)


def test_version_1_of_the_file_stays_readable():
    addresses = {f"github_{name}_url": f"https://{name}.test" for name in ("api", "graphql", "server")}
    write_saved(json.dumps({"version": 1, "app_id": "12", "private_key": KEY, "webhook_secret": "s", **addresses}))
    assert (load_settings().app_id, load_settings().github_server_url) == ("12", "https://server.test")


@pytest.mark.parametrize(
    ("content", "message"), [('{"version": 2}', "newer Digestbot"), ('{"version": 1}', "damaged"), ("[", "damaged")]
)
def test_an_unusable_file_is_refused_and_kept(content, message):
    write_saved(content)
    assert message in error_of_loading()
    assert Path("data/credentials.json").read_text() == content
