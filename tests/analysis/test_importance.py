import pytest

from bot.analysis.change_facts import Rules, analyse
from bot.domain.change import FileChange
from tests.work import change

CODE = {"src/store.py": 30, "tests/test_store.py": 20}
WORKFLOW = {".github/workflows/main.yml": 30}


def entry(title, lines_by_path):
    files = tuple(FileChange(path, lines, lines // 5) for path, lines in lines_by_path.items())
    return analyse([change(1, title, files=files)], Rules())[0]


@pytest.mark.parametrize(
    ("greater", "lesser"),
    [
        (entry("Publish nightly Windows wheels", WORKFLOW), entry("Fix lint errors", CODE)),
        (entry("Publish nightly Windows wheels", WORKFLOW), entry("Cache downloads in the test job", WORKFLOW)),
        (entry("Fix data loss when the disk is full", CODE), entry("Fix the wording of a log message", CODE)),
        (entry("Support CSV export", CODE), entry("Move the planner into its own package", {"src/plan.py": 9000})),
        (entry("Fix a crash on empty files", CODE), entry("feat: update test versions", WORKFLOW)),
        (entry("Fix a crash on empty files", CODE), entry("Bump zlib from 1.2 to 1.3", CODE)),
    ],
    ids=lambda each: each.headline.text,
)
def test_what_outranks_what(greater, lesser):
    assert 1 >= greater.importance > lesser.importance + 0.1 > 0.1


def test_a_change_whose_files_are_unknown_is_taken_for_an_ordinary_one():
    ordinary = entry("feat: add paging", {"store.py": 40}).importance
    assert entry("feat: add paging", {}).importance == pytest.approx(ordinary, abs=0.1)


def test_a_changelog_line_is_not_taken_for_documentation():
    noted = entry("fix: close files", CODE | {"CHANGELOG.md": 2})
    assert noted.importance == entry("fix: close files", CODE).importance


@pytest.mark.parametrize(
    ("title", "files", "expected"),
    [
        ("Support CSV export", CODE, True),
        ("Fix a crash on empty files", CODE, True),
        ("Publish nightly Windows wheels", WORKFLOW, True),
        ("Drop support for Python 3.9", {"pyproject.toml": 3}, True),
        ("Cache downloads in the test job", WORKFLOW, False),
        ("Fix a flaky test", {"tests/test_store.py": 5}, False),
        ("Refactor the planner", CODE, False),
        ("Bump zlib from 1.2 to 1.3", CODE, False),
    ],
)
def test_who_gets_it(title, files, expected):
    assert entry(title, files).for_users is expected
