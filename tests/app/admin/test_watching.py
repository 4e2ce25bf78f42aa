"""Metrics and logs of the running app."""

import json
import logging
import sys

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot import logs
from tests.fake_model import TOKENS_PER_ANSWER, FakeModel


async def scrape(bot):
    async with aiohttp.ClientSession() as session, session.get(f"{bot.url}/metrics") as response:
        text = await response.text()
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return text, {(sample.name.removeprefix("digestbot_"), *sample.labels.values()): sample.value for sample in samples}


async def test_metrics_count_the_work_and_name_nobody(bot, github):
    _, before = await scrape(bot)
    with FakeModel() as model:
        await bot.restart(**model.settings)
        repo = github.repository("zephyr/gizmo")
        repo.merge("Add paging", "quillon", at="2025-09-10")
        installation = await bot.install("zephyr")
        await bot.say(repo.post("September"), "/digest help", "quillon")
    text, after = await scrape(bot)

    def rise(*key):
        return after[key] - before.get(key, 0)

    assert rise("deliveries_total", "stored") + rise("deliveries_total", "ignored") == len(github.webhooks.deliveries)
    assert rise("job_lag_seconds_count", "publish") == rise("jobs_total", "publish", "done") > 0
    assert (rise("posts_total", "created"), rise("posts_total", "replied")) == (1, 1)
    assert rise("model_tokens_total") == TOKENS_PER_ANSWER * len(model.requests) > 0
    assert rise("api_requests_total", "201") > 0 and after["api_remaining", "graphql"] > 0
    assert after["jobs_waiting", "set_aside"] == 0
    assert not any(name in text for name in ("zephyr", "gizmo", "quillon", f'"{installation.id}"', f'"{repo.id}"'))


@pytest.fixture
def _restored_logging(monkeypatch):
    root = logging.getLogger()
    level = root.level
    monkeypatch.setattr(root, "handlers", list(root.handlers))
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    yield
    root.setLevel(level)
    logging.captureWarnings(False)


@pytest.mark.usefixtures("_restored_logging")
async def test_a_jobs_log_lines_carry_its_delivery_and_installation(bot, github, capsys):
    api = github.repository("acme/api")
    installation = await bot.install("acme")
    logs.configure(bot.service.settings.model_copy(update={"log_format": "json"}))
    github.faults.fail("Commits", 500, times=4)
    api.push("Update the guide", "alice")
    await bot.settle()

    [line] = [each for each in map(json.loads, capsys.readouterr().err.splitlines()) if each["level"] == "warning"]
    assert (line["job"], line["installation"]) == ("sync", installation.id)
    assert line["delivery"] == github.webhooks.deliveries[-1].guid
