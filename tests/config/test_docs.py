import re
from pathlib import Path

import pytest

from bot.config.addresses import Channel
from bot.config.digest_yml import Config, Hide, Ignore
from bot.config.load_digest_yml import parse
from bot.config.settings import Settings

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "configuration.md").read_text("utf-8")
SETTINGS = {name.upper() for name in Settings.model_fields if name != "channels"}
SETTINGS |= {f"CHANNELS__NAME__{name.upper()}" for name in Channel.model_fields}


def test_the_tables_list_every_key_and_setting_and_no_other():
    tables = {"ignore": Ignore, "hide": Hide}
    keys = Config.__annotations__.keys() - tables.keys()
    keys |= {f"{name}.{key}" for name, table in tables.items() for key in table.__annotations__}
    assert set(re.findall(r"^\| `([\w.]+)`", MANUAL, re.MULTILINE)) == keys | SETTINGS


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL))
def test_the_examples_are_valid(example):
    assert parse(example).values


def test_the_example_env_file_names_real_settings():
    named = set(re.findall(r"^#(\w+)=", (ROOT / ".env.example").read_text("utf-8"), re.MULTILINE))
    assert named - SETTINGS == {"POSTGRES_PASSWORD"}
