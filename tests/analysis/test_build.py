from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.analysis.build_digest import build_digest
from bot.config.digest_yml import Config, Ignore
from bot.domain.change import FileChange, Person, Release
from bot.domain.period import Month
from bot.domain.scope import Scope
from tests.work import MONTH, ONE, THREE, TIDY, TWO, body_of, change, digest_of, history, lead_of, sections_of


def test_two_labels_give_one_kind_and_kinds_sum_to_the_total():
    digest = digest_of([change(1, "Paging", labels=("bug", "feature")), change(2, "Paging", labels=("feature", "bug"))])
    assert len(Counter(entry.kind for entry in digest.entries)) == 1
    assert digest.totals.features + digest.totals.fixes == len(digest.items) == digest.totals.changes == 2


def test_a_lock_file_counts_apart_and_is_no_language():
    files = (FileChange("src/app.py", 3, 0), FileChange("package-lock.json", 30_000, 0))
    digest = digest_of([change(1, "Add paging", files=files)])
    assert (digest.totals.additions, digest.totals.generated_lines) == (3, 30_000)
    assert [language.name for language in digest.languages] == ["Python"]
    assert "+3 −0 lines, not counting 30,000 generated" in body_of(digest)


@pytest.mark.parametrize(
    ("path", "lines", "authored"),
    [("patches/big.patch", 90_000, 0), ("table.csv", 20_000, 0), ("small.patch", 900, 900), ("a.c", 40_000, 40_000)],
)
def test_a_huge_patch_or_table_counts_apart(path, lines, authored):
    totals = digest_of([change(1, "Update it all", path, lines=lines)]).totals
    assert (totals.additions, totals.generated_lines) == (authored, lines - authored)


def test_a_change_belongs_to_the_month_of_the_configured_zone():
    late = [change(1, "Add paging", landed_at=datetime(2025, 5, 1, 2, tzinfo=UTC))]
    denver = Config(timezone="America/Denver")
    assert [digest_of(late, month=Month(2025, n), config=denver).totals.changes for n in (4, 5)] == [1, 0]


def test_a_deleted_account_counts_but_is_nobody():
    digest = digest_of([change(1, "Add paging", by=None)])
    assert (digest.totals.changes, digest.totals.contributors) == (1, 0)
    assert sections_of(digest) == {"Highlights": ["Add paging."]}


def test_a_coauthor_is_credited_and_the_change_counts_once():
    changes = [change(1, "Add paging", coauthors=(TWO,), reviewers=(THREE,))]
    whole = digest_of(changes)
    assert (whole.totals.changes, whole.totals.contributors) == (1, 1)
    assert "dev2](https://github.com/dev2): co-author" in body_of(whole)
    assert lead_of(digest_of(changes, person=TWO)) == "In September, dev2 co-authored “Add paging”."
    assert lead_of(digest_of(changes, person=THREE)) == "In September, dev3 reviewed “Add paging”."
    assert digest_of(changes, person=TWO).totals.changes == 0


@pytest.mark.parametrize("spelling", ["tidy", "tidy[bot]"])
def test_an_ignored_bot_is_left_out_in_every_role(spelling):
    changes = [change(1, "Add paging", coauthors=(TIDY,), reviewers=(TIDY,)), change(2, "Format", by=TIDY)]
    digest = digest_of(changes, config=Config(ignore=Ignore(authors=(spelling,))))
    assert (digest.totals.changes, digest.totals.automated) == (1, 0)
    assert "tidy" not in body_of(digest)


def test_bots_take_one_line_and_make_no_month():
    bumps = [change(number, f"Bump zlib from 1.{number} to 2.0", by=TIDY) for number in (1, 2)]
    assert digest_of(bumps).is_quiet
    body = body_of(digest_of([*bumps, change(3, "Add paging")]))
    assert "plus 2 automated changes" in body
    assert "zlib" not in body


def test_a_bots_backport_is_one_fix_by_the_original_author():
    copy = change(6, "[2.x] Fix a crash on exit (#5)", by=TIDY, branch="2.x", body="Backport of #5")
    digest = digest_of([change(5, "Fix a crash on exit", by=TWO), copy])
    assert (digest.totals.fixes, digest.totals.changes) == (1, 1)
    assert {entry.author for entry in digest.entries} == {TWO}


def test_a_placeholder_coauthor_is_never_credited_or_welcomed():
    root = Person("root", name="root", emails=("root@box",))
    changes = [change(1, "Add paging", by=TWO, coauthors=(root, TWO))]
    digest = digest_of(changes, known={"earlier_authors": frozenset({ONE})})
    assert (digest.entries[0].coauthors, digest.newcomers) == ((), (TWO,))


@pytest.mark.parametrize(
    ("earlier", "new"), [(None, ()), (frozenset({THREE}), (TWO,)), (frozenset({TWO}), ()), (frozenset(), (TWO,))]
)
def test_a_first_timer_is_named_only_when_the_history_proves_it(earlier, new):
    changes = [change(1, "Add paging", day=-40), change(2, "Add sorting"), change(3, "Add search", by=TWO)]
    assert digest_of(changes, known={"earlier_authors": earlier}).newcomers == new


def test_the_trend_needs_all_of_the_month_before():
    changes = [change(1, "Add paging", day=-3), change(2, "Add sorting"), change(3, "Add search")]
    assert "up from 1 in August" in body_of(digest_of(changes))
    partial = digest_of(changes, known={"complete_since": datetime(2025, 8, 15, tzinfo=UTC)})
    assert partial.previous_changes is None
    assert "August" not in body_of(partial)


def test_only_the_months_releases_are_named():
    releases = [Release("acme/api", f"v{n}", datetime(2025, n, 9, tzinfo=UTC)) for n in (8, 9, 10)]
    body = body_of(digest_of([change(1, "Add paging")], known={"releases": releases}))
    assert [tag for tag in ("[v8]", "[v9]", "[v10]") if tag in body] == ["[v9]"]


def test_a_commit_in_two_repositories_counts_once_where_it_was_merged():
    shared = change(800, "Add paging")
    changes = [
        shared,
        replace(shared, repository="acme/a-fork"),
        change(1, "Add logo", repository="acme/a-fork", day=9),
    ]
    for person in (None, ONE):
        assert sorted(digest_of(changes, person=person).by_id) == ["acme/a-fork#1", "acme/api#800"]


def test_work_mirrored_to_several_repositories_is_told_once():
    title = "Add a licence check to the build"
    digest = digest_of([change(n, title, repository=f"acme/r{n}") for n in (1, 2, 3)], person=ONE)
    assert (digest.totals.changes, len(digest.items)) == (3, 1)
    assert sections_of(digest)["Delivered"] == ["Add a licence check to the build."]


def test_each_repository_keeps_its_own_rules_in_a_roll_up():
    histories = [history([change(1, "Add paging", repository=name)], name) for name in ("acme/api", "acme/web")]
    overrides = {"acme/web": Config(ignore=Ignore(authors=("dev1",)))}
    digest = build_digest(Scope("organization", "acme"), MONTH, histories, Config(), overrides=overrides)
    assert list(digest.by_id) == ["acme/api#1"]
