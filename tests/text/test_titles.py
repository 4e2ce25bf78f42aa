import pytest

from bot.analysis.classify.kinds import classify
from bot.analysis.group.reverts import quoted_title, says_restore, says_revert
from bot.text.titles import read_title


@pytest.mark.parametrize(
    ("title", "kind", "text"),
    [
        ("🔧 fix(tax): round half up", "fix", "round half up"),
        (":wrench: feat: saved baskets", "feature", "saved baskets"),
        ("🐛 Round half up", "fix", "Round half up"),
        ("SHOP-101 | feat(cart): saved baskets", "feature", "saved baskets"),
        ("#12 | [Bugfix] lost baskets", "fix", "lost baskets"),
    ],
)
def test_the_stated_type_is_found_behind_emoji_and_tickets(title, kind, text):
    assert (classify(title).kind, read_title(title).text) == (kind, text)


@pytest.mark.parametrize("front", [":boom:", "💥", "feat!:", "refactor: 💥", "[BREAKING]"])
def test_a_title_declares_a_breaking_change(front):
    title = read_title(f"{front} Rename the settings file")
    assert (title.breaking, title.text) == (True, "Rename the settings file")


def test_deeply_nested_reverts_are_read_only_in_part():
    title = 'Revert "' * 1500 + "Add paging" + '"' * 1500
    assert (says_revert(title), says_restore(title)) == (True, False)
    assert len(quoted_title(title)) < 400


@pytest.mark.parametrize(
    ("title", "text", "declared"),
    [
        ("Fix/4410 baskets are lost", "baskets are lost", ("fix",)),
        ("[feat cart] saved baskets", "saved baskets", ("feat",)),
        ("Feat saved baskets", "saved baskets", ("feat",)),
        ("Fix lost baskets", "Fix lost baskets", ()),
        ("Feature flags for baskets", "Feature flags for baskets", ()),
    ],
)
def test_a_title_made_from_a_branchs_name_loses_its_kind(title, text, declared):
    assert (read_title(title).text, read_title(title).declared) == (text, declared)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Add saved baskets to the account page #12 #34", "Add saved baskets to the account page"),
        ("Mend the lost baskets that came with #12", "Mend the lost baskets that came with #12"),
        ("Mend the lost baskets of issue #12", "Mend the lost baskets of issue #12"),
        ("Finish #12", "Finish #12"),
    ],
)
def test_issues_at_the_end_go_unless_the_sentence_needs_them(title, text):
    assert read_title(title).text == text


def test_a_warning_sign_declares_a_breaking_change_unless_the_work_is_on_warnings():
    assert read_title("⚠️ Migrate to the new events").breaking
    assert not read_title(":warning: fix compiler warnings").breaking
