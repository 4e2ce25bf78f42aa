import pytest

from bot.domain.change import FileChange
from bot.domain.period import Month
from tests.work import TIDY, TWO, above_the_fold, body_of, change, digest_of, groups_of, lead_of, sections_of

LAZY = change(1, "feat: add lazy loading of every plugin at start-up", "lazy.py", lines=40)
OTHER = change(9, "feat: add paging")
UNDONE = (FileChange("lazy.py", 0, 40),)


@pytest.mark.parametrize(
    "revert",
    [
        change(2, f'Revert "{LAZY.title}"'),
        change(2, 'Revert "feat: add lazy loading of every plu…'),
        change(2, 'Revert "feat: add lazy loading of plugin at start-up"'),
        change(2, f"Reverts {LAZY.sha}"),
        change(2, "Unbreak the build", body=f"Reverts {LAZY.sha[:9]}"),
        change(2, "Revert a mistake", body="Reverts acme/api#1", by=TWO),
        change(2, "revert that, it was slower", files=UNDONE),
        change(2, "revert lazy loading, it was slower", files=(FileChange("lazy.py", 1, 35),)),
    ],
)
def test_reverted_work_is_not_announced_and_its_revert_is_no_feature(revert):
    digest = digest_of([LAZY, revert, OTHER])
    assert (digest.totals.features, digest.totals.changes) == (1, 3)
    assert groups_of(digest) == [[1, 2], [9]]
    assert sections_of(digest)["Highlights"][0].startswith("Add paging")
    assert "lazy" not in above_the_fold(digest)


@pytest.mark.parametrize(
    "bystander",
    [
        change(2, "Revert a mistake", body="Reverts acme/web#1"),
        change(2, "Partially revert lazy loading", body=f"This reverts commit {LAZY.sha}."),
        change(2, 'Revert "add lazy loading"'),
        change(2, "Add a revert button", body="Unlike #1"),
        change(2, "Remove dead code", files=UNDONE),
    ],
)
def test_other_changes_leave_it_standing(bystander):
    assert digest_of([LAZY, bystander]).by_id[LAZY.id].is_delivered


@pytest.mark.parametrize("title", ["Lazy init", f'Revert "Revert "{LAZY.title}""', f'Reapply "{LAZY.title}"'])
def test_a_revert_of_a_revert_delivers_once(title):
    revert = change(2, f"Reverts {LAZY.sha}")
    digest = digest_of([LAZY, revert, change(3, title, body=f"Reverts {revert.sha}")])
    assert (digest.totals.features, groups_of(digest)) == (1, [[1, 2, 3]])
    assert "Reverted" not in str(sections_of(digest))


def test_a_revert_on_the_first_of_the_next_month_is_marked():
    digest = digest_of([LAZY, OTHER, change(2, f"Reverts {LAZY.sha}", day=30)])
    assert (digest.totals.changes, digest.totals.features) == (2, 1)
    assert "lazy loading" not in above_the_fold(digest) and "), since reverted" in body_of(digest)
    assert "lazy" not in lead_of(digest)


def test_work_relanded_next_month_is_delivered_in_that_month_only():
    changes = [LAZY, change(2, f'Revert "{LAZY.title}"'), change(3, f'Reland "{LAZY.title}"', day=31)]
    assert [digest_of(changes, month=Month(2025, n)).totals.features for n in (9, 10)] == [0, 1]


def test_a_month_of_reverted_work_says_so():
    assert "All of it is reverts, or was reverted." in body_of(digest_of([LAZY, change(2, f"Reverts {LAZY.sha}")]))


def test_a_revert_of_a_change_that_is_worded_as_a_revert_undoes_it():
    patch = change(1, "[windows] Revert upstream commits that broke the build")
    undone = change(2, f'Revert "{patch.title}"', body="Reverts acme/api#1")
    assert digest_of([patch, undone]).entries[1].undoes == (patch,)


@pytest.mark.parametrize("body", ["Reverts acme/api#90", f"This reverts commit {'9' * 40}.", ""])
def test_reverting_a_later_one_of_a_recurring_title_leaves_the_earlier_ones(body):
    bumps = [change(number, "Bump the compiler's pins", by=TIDY) for number in (1, 2)]
    revert = change(91, 'Revert "Bump the compiler\'s pins"', body=body, day=100)
    assert [entry.reverted_by for entry in digest_of([*bumps, revert]).entries] == [None, None]


def test_reverting_a_tagged_revert_undoes_that_revert():
    inner = change(1, "[windows][torch] Revert allocator commits that broke Windows.")
    outer = change(2, f'Revert "{inner.title}"', body="Reverts acme/api#1. They were reverted upstream.")
    first, second = digest_of([inner, outer]).entries
    assert (second.title, second.undoes, first.reverted_by) == (outer.title, (inner,), outer)


def test_reverting_a_pull_request_takes_out_those_merged_into_it():
    stack = [change(71, "Add basket icons", part_of=70), change(70, "Add saved baskets")]
    revert = change(72, 'Revert "Add saved baskets"', body="Reverts acme/api#70")
    assert [entry.reverted_by for entry in digest_of([*stack, revert]).entries] == [revert, revert, None]
