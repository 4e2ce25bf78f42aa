import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
from prometheus_client.metrics import MetricWrapperBase

from bot import metrics
from bot.cli.main import app

COMMANDS = app.commands
ROOT = Path(__file__).parents[2]
PAGES = [page.read_text("utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))]
SECTIONS = [section for page in PAGES for section in re.split(r"^(?=##? )", page, flags=re.MULTILINE)]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_each_of_its_options_are_documented_together(name):
    about = "\n".join(section for section in SECTIONS if re.search(rf"digestbot {name}(?![\w-])", section))
    assert about, f"no page shows `digestbot {name}`"
    options = {option for each in COMMANDS[name].params for option in each.opts if option.startswith("--")}
    assert not options - set(re.findall(r"--[a-z-]+", about))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_hands_its_function_what_that_takes(name, monkeypatch):
    bound = []
    monkeypatch.setattr(
        "bot.cli.main.resolve_name",
        lambda target: lambda **given: bound.append(inspect.signature(resolve_name(target)).bind(**given)),
    )
    COMMANDS[name].callback(**dict.fromkeys(each.name for each in COMMANDS[name].params))
    assert bound


def test_the_manual_lists_every_metric_and_no_other():
    ours = {each.describe()[0].name for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)}
    page = (ROOT / "docs" / "running.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(digestbot_\w+?)(?:_total)?`", page, re.MULTILINE)) == ours
