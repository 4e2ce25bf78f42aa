"""Which changes, lines, changelog entries and releases are a team's."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.analysis.build_digest import build_digest
from bot.config.digest_yml import Config, Team
from bot.config.load_digest_yml import ConfigError, parse, resolve
from bot.domain.change import Release
from bot.domain.corrections import Corrections
from bot.domain.scope import Scope
from bot.text.globs import owned_by
from tests.work import MONTH, ONE, TWO, change, history

CHANGES = [
    change(1, "Add refunds", "pay/refund.py", "web/refund.js", labels=("Billing",)),
    change(2, "Add a banner", "web/banner.js", by=TWO),
    change(3, "Explain paying", "docs/pay/guide.md", by=TWO, labels=("billing",)),
    change(4, "Drop cheques", "pay/old/cheque.py"),
]
OTHER = [change(5, "Add invoices", "pay/invoice.py", repository="acme/ledger")]
OWNERS = "* @acme/core\n/pay/ @acme/Payments @dev2 # money\n/pay/old/\n"


def digest(changes=CHANGES, corrections=None, known=None, **selectors):
    api = history(changes, **known or {})
    api = replace(api, repository=replace(api.repository, codeowners=OWNERS))
    scope = Scope.of_team("payments", Team(**selectors))
    return build_digest(scope, MONTH, [api, history(OTHER, "acme/ledger")], Config(), corrections or Corrections())


def numbers(found):
    return [entry.change.number for entry in found.entries]


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ({"members": ["DEV2"]}, [2, 3]),
        ({"paths": ["pay"]}, [1, 4, 5]),
        ({"paths": ["!pay/old", "./pay/"]}, [1, 5]),
        ({"paths": ["!pay", "!docs"]}, [1, 2]),
        ({"paths": ["**/pay/"]}, [1, 3, 4, 5]),
        ({"paths": ["*.js"]}, [1, 2]),
        ({"repositories": ["Ledger"]}, [5]),
        ({"repositories": ["acme/*", "!led*"]}, [1, 2, 3, 4]),
        ({"labels": ["billing"]}, [1, 3]),
        ({"codeowner": "@acme/payments"}, [1]),
        ({"members": ["dev1"], "labels": ["billing"], "repositories": ["api"]}, [1]),
        ({"members": ["dev2"], "paths": ["pay"]}, []),
    ],
)
def test_a_change_must_match_every_selector(selectors, expected):
    assert numbers(digest(**selectors)) == expected


@pytest.mark.parametrize(
    ("text", "path", "is_theirs"),
    [
        ("docs/* @a", "docs/guide.md", True),
        ("docs/* @a", "docs/api/guide.md", False),
        ("apps/ @a", "src/apps/x/y.py", True),
        ("*.js @b\n/web/ @a", "web/app.js", True),
        ("/web/ @a\n*.js @b", "web/app.js", False),
        ("\ufeff/my\\ docs/ @a\r\n", "my docs/a.md", True),
        ("/app/[id]/ @a", "app/[id]/page.tsx", True),
        ("/web/ @b # ask @a", "web/app.js", False),
    ],
)
def test_codeowners_is_read_as_github_reads_it(text, path, is_theirs):
    assert owned_by("@a", text)(path) == is_theirs


def test_a_folder_counts_only_its_own_lines():
    found = digest(paths=["web"])
    assert (found.totals.changes, found.totals.additions) == (2, 20)
    assert [language.name for language in found.languages] == ["JavaScript"]
    assert found.title == "September 2025 digest: team payments"


def test_a_change_follows_its_credit_from_one_team_to_another():
    corrections = Corrections(credits={"acme/api#2": ONE})
    assert numbers(digest(corrections=corrections, members=["dev1"])) == [1, 2, 4, 5]
    assert numbers(digest(corrections=corrections, members=["dev2"])) == [3]


def test_the_trend_counts_the_teams_work():
    earlier = [change(8, "Add cards", "pay/card.py", day=-9), change(9, "Add a logo", "web/logo.js", day=-9)]
    assert digest([*earlier, *CHANGES], paths=["pay"]).previous_changes == 1


def test_a_folder_has_only_its_own_releases_and_changelog_entries():
    tags = ("pay@1.1.0", "web@2.0.0")
    changes = [replace(CHANGES[0], released_in=tags), replace(CHANGES[1], released_in=tags[1:])]
    known = {
        "releases": [Release("acme/api", tag, datetime(2025, 9, 20, tzinfo=UTC)) for tag in tags],
        "changelog": {MONTH: ("[Added] Refunds can be made (#1)", "[Removed] The old banner is gone (#2)")},
    }
    found = digest(changes, known=known, paths=["pay"])
    assert [release.tag for release in found.releases] == ["pay@1.1.0"]
    assert [line.entry.change.number for line in found.changelog] == [1]
    assert not found.upgrade_notes
    assert len(digest(changes, known=known, repositories=["api"]).releases) == 2


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("teams:\n  payments:\n    schedule: [weekly]", "line 2: teams.payments: a team needs a selector"),
        ("teams:\n  payments:", "a team needs a selector"),
        ("teams: [payments]", 'expected lines like "payments: '),
        ("teams:\n  payments:\n    member: [ada]", 'did you mean "members"'),
        ("teams:\n  payments:\n    members: ['@acme/pay']", 'give it as "codeowner"'),
        ("teams:\n  a/b:\n    paths: [pay]", "cannot name a team"),
        ("teams:\n  A b: {paths: [a]}\n  a-B: {paths: [b]}", "already set on line 2"),
        ("teams:\n  a: {paths: [a], schedule: release}", "a release covers a whole repository"),
        ("paths: [pay]", 'put it in a team under "teams:"'),
        ("schedule: weakly", 'did you mean "weekly"'),
        ("min_changes: 0", "a whole number from 1 up"),
    ],
)
def test_a_faulty_file_names_the_fix(text, advice):
    with pytest.raises(ConfigError, match=advice):
        parse(text)


def test_a_repository_inherits_the_schedule_and_not_the_teams():
    organization = parse("hub: hub\nschedule: weekly\nteams: {payments: {members: ['@ada']}}")
    config = resolve(organization, parse("teams: {web: {paths: web}}", organization=False))
    assert {name: config.schedule_of(team) for name, team in config.teams.items()} == {"web": ("weekly",)}
