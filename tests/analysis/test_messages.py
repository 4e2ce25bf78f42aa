import pytest

from bot.history.commit_messages import closed_issues, declares_ai, read_message, title_of_merge


@pytest.mark.parametrize(
    ("message", "title", "number"),
    [
        ("Add paging (#12)\r\n\r\nWhy", "Add paging", 12),
        ('Revert "Add paging (#12)"', 'Revert "Add paging (#12)"', None),
        ("Add paging (#12) (#15)", "Add paging (#12)", 15),
        ("Merge pull request #9 from fork/topic\n\nAdd paging", "Add paging", 9),
        ("Auto merge of #9 - fork:topic, r=cy\n\nAdd paging\n\nWhy", "Add paging", 9),
        ("Merge #9\n\n9: Add paging r=cy a=bo\n\nWhy", "Add paging", 9),
        ("Merge pull request 'Add paging' (#9) from topic into main", "Add paging", 9),
        ("Merged in topic (pull request #9)\n\nAdd paging", "Add paging", 9),
        ("Merged PR 9: Add paging", "Add paging", 9),
        ("feature #9 Add paging (cy)", "feature: Add paging", 9),
        ('Merge "Add paging" into main', "Add paging", None),
        ("Merge commit from fork\n\n* Check the length\n\n* fixup", "Check the length", None),
        ("Merge the two parsers", "Merge the two parsers", None),
        ("Merge branch 'stable' (#9)", "Merge branch 'stable'", 9),
        ("PR #812: Trim\n\nImported from GitHub PR https://github.com/other/lib/pull/812", "PR #812: Trim", None),
        ("Trim\n\nImported from GitHub PR https://github.com/acme/api/pull/812", "Trim", 812),
        ("", "", None),
    ],
)
def test_title_and_number(message, title, number):
    read = read_message(message, "acme/api")
    assert (read.title, read.number) == (title, number)


def test_trailers_count_anywhere_and_once():
    body = "* one\n\nCo-authored-by: Bo L <bo@x.test>\n\n* two\n\nCO-AUTHORED-BY: Bo L <bo@x.test>\nCo-authored-by: me"
    assert read_message(f"Title\n\n{body}").coauthors == (("Bo L", "bo@x.test"),)


@pytest.mark.parametrize(
    ("body", "commits", "title"),
    [
        ("Real title", ["Other"], "Real title"),
        ("PiperOrigin-RevId: 7", ["Initial plan", "Merge branch 'main' into x", "Add paging", "More"], "Add paging"),
        ("Signed-off-by: Cy <cy@x.test>", ["Fix typo"], "Fix typo"),
        ("fix: keep order", [], "fix: keep order"),
        ("", [], "topic"),
    ],
)
def test_a_merge_gets_a_real_title(body, commits, title):
    assert title_of_merge(read_message(f"Merge pull request #9 from fork:topic\n\n{body}"), commits) == title


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("Fixes #1, closes: #2 and resolved ACME/api#1", ["acme/api#1", "acme/api#2"]),
        ("Fix https://github.com/other/lib/issues/3", ["other/lib#3"]),
        ("See #1; prefixes #2; `fixes #3` <!-- Fixes #4 -->\n> fixes #5\n```\nfixes #6\n```", []),
        ("PR #812: Trim\n\nMerging this change closes #812", []),
    ],
)
def test_closing_keywords(text, closed):
    assert [f"{each.repository}#{each.number}" for each in closed_issues(text, "acme/api")] == closed


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("Why\n\nAssisted-by: Claude Code", True),
        ("🤖 Generated with [Claude Code](https://example.com)", True),
        ("Made-with: Cursor", True),
        ("Generated with protoc 25", False),
        ("Assisted-by: Claude Martin <cm@acme.test>", False),
        ("Assisted-by: Claude <noreply@anthropic.com>", True),
        ("AI-assisted: no", False),
        ("<!--\nAssisted-by: Copilot\n-->", False),
    ],
)
def test_declared_ai_assistance(text, declared):
    assert declares_ai(text) is declared


def test_a_merge_without_a_title_takes_the_commit_that_its_branch_is_named_for():
    commits = ["Adjust the dropdown", "Add a row for a version", "Add the versions page", "Tidy the imports"]
    assert title_of_merge(read_message("Merge pull request #9 from fork/versions-route"), commits) == commits[2]
