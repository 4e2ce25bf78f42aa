"""One odd change costs only itself."""

from datetime import timedelta

import pytest

from bot.analysis import change_facts
from bot.history import changes
from tests.fake_github.times import moment


async def test_values_that_a_database_or_a_calendar_refuses_are_cleaned(bot, github):
    api = github.repository("acme/api")
    api.merge("Add a\ud83d support\0", "bob", at="2025-09-10", body="Half \udc00 a pair")
    api.push("Fix the clock", "bob", at="9999-12-31T23:00")
    api.push("Fix the cache", "Ev\0e <e@acme.test>", at="2025-09-12")
    api.push("Fix the queue", "".join(map(str, range(3000))) + " <long@acme.test>", at="2025-09-12")
    api.push('Revert "' * 1500 + "x" + '"' * 1500, "bob", at="2025-09-13")
    await bot.install()
    assert all(part in api.post("September").body for part in ("**4 changes**", "a support", "Eve"))


@pytest.mark.parametrize(
    ("module", "step"), [(changes, "read_message"), (change_facts, "read_title"), (change_facts, "classify")]
)
async def test_a_change_that_breaks_a_step_is_listed_plainly_and_named(bot, github, monkeypatch, module, step):
    real = getattr(module, step)

    def breaking(*arguments, **options):
        if "odd parser" in str(arguments):
            raise RecursionError
        return real(*arguments, **options)

    monkeypatch.setattr(module, step, breaking)
    api = github.repository("acme/api")
    api.merge("Add paging", at="2025-09-10")
    odd = api.push(f"feat: teach the odd parser {step.replace('_', ' ')}", "bob", at="2025-09-11")
    await bot.install()
    assert all(part in api.post("September").body for part in ("**2 changes**", "teach the odd parser"))
    [problem] = [each for each in (await bot.report()).problems if "analysed" in each]
    assert f"acme/api@{odd.sha}" in problem
    assert "RecursionError" in problem


async def test_a_wrong_date_at_the_end_of_a_page_hides_nothing(bot, github):
    api, start = github.repository("acme/api"), moment("2025-09-02")
    for number in range(130):
        api.push(f"Add piece {number}", at="2019-01-01" if number == 30 else start + timedelta(hours=number))
    await bot.install()
    assert "**129 commits**" in api.post("September").body
