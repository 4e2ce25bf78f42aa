from dataclasses import replace

import pytest

from bot.analysis.build_digest import build_digest
from bot.analysis.timeline import Timeline
from bot.config.digest_yml import Config, Ignore
from bot.domain.change import Person
from bot.domain.corrections import Corrections
from bot.domain.period import Month
from bot.domain.scope import Scope
from tests.team import API, AUTHOR, HISTORIES, PARTNER, REVIEWER, VISITOR, history, landed
from tests.work import build_profile


def profile_of(person=AUTHOR, histories=HISTORIES, config=None, **options):
    return build_profile(person, histories, config or Config(), **options)


def signal(profile, name):
    return next(one for one in profile.signals if one.definition.name == name)


def test_months_are_newest_first_without_quiet_ones():
    assert [str(digest.period) for digest in profile_of().months] == ["2025-09", "2025-07", "2025-06"]


def test_totals_count_a_shared_commit_once_and_each_repository_counts_it():
    profile = profile_of()
    assert (profile.totals.changes, profile.totals.additions, profile.totals.generated_lines) == (6, 100, 12)
    assert [
        (one.repository.name, one.totals.changes, str(one.first), str(one.last)) for one in profile.contributions
    ] == [
        ("acme/api", 5, "2025-06", "2025-09"),
        ("acme/web", 2, "2025-06", "2025-07"),
    ]
    assert profile.repeated_changes == 1


@pytest.mark.parametrize("person", [None, AUTHOR, PARTNER, REVIEWER, VISITOR])
@pytest.mark.parametrize("zone", ["UTC", "America/Denver"])
def test_the_timeline_misses_no_month_that_has_a_digest(person, zone):
    config = Config(timezone=zone)
    scope = Scope("contributor", person.login, person) if person else Scope("organization", "acme")
    every = [build_digest(scope, Month(2025, number), HISTORIES, config) for number in range(11, 4, -1)]
    found = Timeline(HISTORIES, config).digests(scope)
    assert found
    assert [(one.period, one.totals) for one in found] == [
        (one.period, one.totals) for one in every if not one.is_quiet
    ]


def test_a_range_bounds_the_work_but_not_its_reverts():
    profile = profile_of(since=Month(2025, 6), until=Month(2025, 6))
    assert profile.totals.changes == 3
    assert signal(profile, "not_reverted").others == ("acme/api#3",)
    assert [one.person for one in profile.network] == [REVIEWER]


def test_the_feature_share_counts_work_items_and_needs_some():
    assert profile_of(since=Month(2025, 9)).feature_share == 0.5
    assert profile_of(VISITOR).feature_share is None


def test_corrected_credit_moves_a_change_between_profiles():
    corrections = Corrections(credits={"acme/api#2": VISITOR})
    assert profile_of(VISITOR, corrections=corrections).totals.changes == 2
    assert profile_of(corrections=corrections).totals.changes == 5


def test_a_repositorys_own_settings_apply():
    overrides = {"acme/api": Config(ignore=Ignore(authors=("partner",), paths=("docs/",)))}
    assert [one.person for one in profile_of(overrides=overrides).network if one.shared_files or one.coauthored] == []


def test_the_network_is_alphabetical_and_gives_reasons():
    found = [(one.person, one.coauthored, one.reviews, one.shared_files) for one in profile_of().network]
    assert found == [
        (VISITOR, (), 1, ()),
        (REVIEWER, (), 1, ()),
        (PARTNER, ("acme/api#5",), 0, ()),
    ]


def test_co_authors_are_connected_to_the_author_and_not_to_each_other():
    change = replace(landed(1, "Tune the cache", REVIEWER, "06-01", "src/a.py"), coauthors=(AUTHOR, VISITOR))
    assert [one.person for one in profile_of(histories=[history([change])]).network] == [REVIEWER]


def test_files_connect_only_those_who_worked_on_several_with_few_others_at_the_time():
    def work(first, person, month, *paths):
        return [landed(first + at, f"Tune {path}", person, f"{month}-0{at + 1}", path) for at, path in enumerate(paths)]

    own, crowded = ("src/a.py", "src/b.py", "src/c.py"), ("src/x.py", "src/y.py", "src/z.py", "BUILD")
    crowd = [Person(f"c{number}", f"crowd{number}") for number in range(4)]
    changes = [
        *work(10, AUTHOR, "06", *own, *crowded),
        *work(20, PARTNER, "06", *own),
        *work(30, VISITOR, "09", *own),
        landed(40, "Reformat", REVIEWER, "06-20", *own, *(f"src/other{number}.py" for number in range(30))),
        *(each for at, person in enumerate(crowd) for each in work(50 + 10 * at, person, "06", *crowded)),
    ]
    network = profile_of(histories=[history(changes)]).network
    assert [(one.person, one.shared_files) for one in network] == [(PARTNER, own)]


def test_lock_files_and_opt_outs_connect_nobody():
    changes = [*API, landed(9, "fix: pin a library", REVIEWER, "09-21", "uv.lock")]
    network = profile_of(histories=[history(changes)], opted_out={VISITOR, PARTNER}).network
    assert [(one.person, one.shared_files) for one in network] == [(REVIEWER, ())]


def test_a_hidden_change_counts_but_is_no_evidence():
    corrections = Corrections(hidden=frozenset({"acme/api#6"}))
    profile = profile_of(corrections=corrections)
    assert profile.totals.changes == 6
    assert "Rust" in [one.name for one in profile_of().languages]
    assert "Rust" not in [one.name for one in profile.languages]
    assert all("acme/api#6" not in one.changes + one.others for one in profile.signals)
    assert not profile_of(VISITOR, corrections=corrections).network[0].shared_files


def test_signals_count_what_they_name():
    counts = {one.definition.name: (one.count, one.of, one.withheld) for one in profile_of().signals}
    assert counts == {
        "not_reverted": (5, 6, False),
        "with_tests_or_docs": (2, 6, False),
        "in_few_components": (5, 6, False),
        "with_measurement": (0, 0, True),
        "with_declared_ai": (1, 6, False),
    }


def test_components_are_told_apart_below_the_folders_that_all_source_shares():
    paths = [f"src/main/java/shop/{name}/Service.java" for name in ("cart", "mail", "tax")]
    changes = [landed(n, f"feat: add rule {n}", AUTHOR, "09-01", *paths[:n]) for n in (2, 3)]
    found = signal(profile_of(histories=[history(changes)]), "in_few_components")
    assert (found.changes, found.others) == (("acme/api#2",), ("acme/api#3",))


@pytest.mark.parametrize(("count", "withheld"), [(4, True), (5, False)])
def test_a_signal_needs_five_changes(count, withheld):
    changes = [landed(n, f"perf: cache table {n}", AUTHOR, "09-01", f"t{n}.py") for n in range(1, count + 1)]
    changes[0] = replace(changes[0], body="Lookups are now 3x faster than before.")
    measured = signal(profile_of(histories=[history(changes)]), "with_measurement")
    assert (measured.changes, measured.of, measured.withheld) == (("acme/api#1",), count, withheld)


def test_someone_who_only_reviews_has_a_profile_without_changes():
    profile = profile_of(REVIEWER)
    assert (profile.totals.changes, len(profile.reviewed), profile.network[0].person) == (0, 1, AUTHOR)
