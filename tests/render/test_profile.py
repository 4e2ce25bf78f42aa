import re
from dataclasses import replace

import pytest

from bot.config.digest_yml import Config
from bot.domain.corrections import Corrections
from bot.domain.period import Month
from bot.render.html import profile_html
from bot.render.json_formats import profile_json
from bot.render.profile_markdown import profile_markdown
from bot.render.profile_wording import share
from bot.writing.builtin.outline import write
from bot.writing.builtin.overview import write_overview
from bot.writing.review import Opinion, Review
from tests import rendered
from tests.team import AUTHOR, HISTORIES, PARTNER, REVIEWER, VISITOR, history, landed
from tests.work import build_profile

HOSTILE = "<img src=x> @someone #3 [a](http://x.test) | `"


def told(person=AUTHOR, histories=HISTORIES, **options):
    profile = build_profile(person, histories, Config(), **options)
    return profile, write_overview(profile), [write(digest, "standard") for digest in profile.months]


def test_markdown_has_every_part():
    text = profile_markdown(*told())
    headings = re.findall(r"^### (.*)", text, re.M)
    assert headings[:4] == ["Main work", "Activity", "Work history", "Languages"]
    assert headings[-3:] == ["Repositories", "Network", "Quality signals"]
    assert re.findall(r"^#### (.*)", text, re.M) == ["September 2025", "July 2025", "June 2025"]
    assert "5 of 6 changes were not reverted" in text
    assert "too few performance changes" in text
    assert rendered.render(text).live == []
    assert rendered.render(text).rows[1] == ["6", "4", "2", "6", "120 (+100 −20)", "3"]


def test_someone_who_authored_nothing_gets_no_table_of_zeros():
    text = profile_markdown(*told(REVIEWER))
    assert rendered.render(text).rows == []
    assert "1 active month, 1 reviewed" in text


@pytest.mark.parametrize(("part", "shown"), [(0, "0%"), (1, "<1%"), (666, "67%"), (999, ">99%"), (1000, "100%")])
def test_a_share_is_never_rounded_to_none_or_all(part, shown):
    assert share(part, 1000) == shown


def test_signals_are_left_out_unless_wanted():
    assert not re.search("signals|Correctness|AI usage", profile_markdown(*told(), signals=False))


@pytest.mark.parametrize("limit", [6_000, 9_000])
def test_a_long_profile_is_cut_between_months_and_keeps_its_totals(limit):
    changes = [
        landed(n, f"feat: add exporter {n} " + "for long names " * 9, AUTHOR, "01-01", f"e{n}.py") for n in range(120)
    ]
    changes = [replace(one, landed_at=(Month(2015, 1) + one.number).start(Config().zone)) for one in changes]
    text = profile_markdown(*told(histories=[history(changes)]), limit=limit)
    assert limit - 1_000 < len(text) <= limit
    assert "| 120 | 120 |" in text
    assert text.count("\n#### ") + int(re.search(r"And (\d+) more months", text)[1]) == 120
    assert "#### December 2024" in text


def test_names_titles_paths_and_opinions_stay_text():
    author, partner = (replace(person, name=HOSTILE) for person in (AUTHOR, PARTNER))
    changes = [
        landed(n, f"feat: add {HOSTILE}", who, "09-01", f"{HOSTILE}.py") for n, who in [(1, author), (2, partner)]
    ]
    review = Review(HOSTILE, ("acme/api#1",), {"correctness": [Opinion("acme/api#1", 4, HOSTILE)]})
    parts = told(author, [history(changes)])
    posted = rendered.render(profile_markdown(*parts, review=review))
    assert posted.live == []
    for html in (posted.html, profile_html(*parts, review=review)):
        assert "&lt;img src=x&gt;" in html
        assert "A model’s opinion" in html
        assert "<img" not in html
        assert 'href="http://x.test' not in html


@pytest.mark.parametrize("render", [profile_markdown, profile_html])
def test_a_hidden_change_is_not_shown(render):
    assert "/pull/6" in render(*told())
    for person in (AUTHOR, VISITOR):
        text = render(*told(person, corrections=Corrections(hidden=frozenset({"acme/api#6"}))))
        assert not re.search(r"/pull/6|secret", text)


@pytest.mark.parametrize("render", [profile_markdown, profile_html, profile_json])
def test_an_empty_period_and_a_reviewer_are_told_plainly(render):
    assert "no recorded work" in str(render(*told(since=Month(2026, 1))))
    assert "reviewed 1 change" in str(render(*told(REVIEWER)))


def test_json_follows_the_interface():
    data = profile_json(*told())
    assert data["contributor"] == {"login": "author", "name": "Main Author"}
    for name in ("changes", "commits", "additions", "deletions", "generated_lines", "features", "fixes"):
        assert data["totals"][name] == sum(month["totals"][name] for month in data["months"]) > 0
    assert data["totals"]["active_months"] == 3
    web = {"name": "acme/web", "first": "2025-06", "last": "2025-07", "active_months": 2}
    assert data["repositories"][1].items() >= web.items()
    assert data["network"][0] == {
        "person": {"login": "visitor", "name": "Brief Visitor"},
        "coauthored": 0,
        "reviews": 1,
        "shared_files": 0,
    }
    assert data["signals"]["with_declared_ai"].items() >= {"count": 1, "of": 6, "changes": ["acme/api#5"]}.items()
    assert "with_measurement" not in data["signals"]
