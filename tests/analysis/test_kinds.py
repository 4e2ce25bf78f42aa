import json
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.analysis.classify.kind_model import MODEL_FILE, features
from bot.analysis.classify.kinds import Verdict, classify
from bot.config.digest_yml import Kind
from bot.domain.change import FileChange

CODE = [FileChange("src/cache.py", 12, 5)]
BUILD = [FileChange("cmake/targets.cmake", 1, 4)]


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("feat(api)!: drop paging", "feature"),
        ("BUG: wrong sum", "fix"),
        ("[Core][Bugfix] wrong sum", "fix"),
        ("[[Gpu] [fea](norm) add pad", "feature"),
        ("ACME-12 perf: cache the plan", "perf"),
        ("✨ Paging", "feature"),
        (":bug: Paging", "fix"),
        ("【Docs】Paging", "docs"),
        ("TST/MAINT: paging", "test"),
        ("Fix/paging crash", "fix"),
        ("Split the planner (NFC)", "refactor"),
        ('Revert "feat: paging"', "revert"),
        ('fix: Revert "Use inotify"', "revert"),
        ("fix: revert to polling", "fix"),
    ],
)
def test_title_conventions(title, kind):
    verdict = classify(title, files=CODE)
    assert verdict.kind == kind
    assert verdict.reason.startswith("title")


@pytest.mark.parametrize(
    ("labels", "kind", "deciding"),
    [
        (["feature", "bug"], "fix", "bug"),
        (["bug", "feature"], "fix", "bug"),
        (["enhancement", "performance"], "perf", "performance"),
        (["area/api", "kind/feature"], "feature", "kind/feature"),
        ([":bug: Type: Bug"], "fix", ":bug: Type: Bug"),
    ],
)
def test_labels_come_before_the_title_in_a_fixed_order(labels, kind, deciding):
    assert classify("chore: paging", labels=labels, files=CODE) == Verdict(kind, f'label "{deciding}"')


def test_configured_labels_come_before_the_usual_ones():
    assert classify("Paging", labels=["bug", "Shiny"], extra_labels={"feature": ["shiny"]}).kind == "feature"


def test_a_docs_label_on_mostly_code_is_passed_over():
    readme = FileChange("README.md", 2, 0)
    assert classify("feat: paging", labels=["documentation"], files=[*CODE, readme]).kind == "feature"
    assert classify("feat: paging", labels=["documentation"], files=[readme]).kind == "docs"


@pytest.mark.parametrize(
    ("title", "files", "kind"),
    [
        ("Add paging", [FileChange("docs/paging.md", 90, 0)], "docs"),
        ("Fix the cache key", [FileChange(".github/workflows/test.yml", 1, 1)], "ci"),
        ("Support arm", [FileChange("tests/test_float.py", 9, 0)], "test"),
        ("Enable float tests on arm", CODE, "test"),
        ("New 8x8 kernel", [FileChange("kernels/8x8.co", 0, 0)], "feature"),
        ("Bump left-pad from 1 to 2", CODE, "build"),
        ("Release version 3.1.2", CODE, "chore"),
        ("Merge 4.1 into main", CODE, "chore"),
        ("Speed up paging", CODE, "perf"),
        ("修复分页", CODE, "fix"),
        ("Ajoute la pagination", CODE, "feature"),
        ("Enable zlib for riscv", BUILD, "feature"),
        ("Fix the build with GCC 15", BUILD, "fix"),
        ("Enable zlib on Windows", [*BUILD, FileChange("docs/windows_support.md", 60, 55)], "feature"),
        ("Fix typos in the guide", [*CODE, FileChange("docs/guide.md", 60, 55)], "docs"),
        ("feat: update cloud versions", [FileChange(".github/cloud_versions.json", 2, 2)], "chore"),
        ("feat: update the client to negotiate versions", CODE, "feature"),
    ],
)
def test_paths_and_plain_words(title, files, kind):
    assert classify(title, files=files).kind == kind


@pytest.mark.parametrize(
    ("title", "files"),
    [
        ("Stopgap: turn off fast path", CODE),
        ("Rename the cache", CODE),
        ("feat: update test versions", BUILD),
        ("Enable the linter for scripts", BUILD),
        ("Add paging", [FileChange("docs/paging.md", 90, 0), FileChange("tests/test_paging.py", 90, 0)]),
    ],
)
def test_neither_a_feature_nor_a_fix(title, files):
    assert classify(title, files=files).kind not in ("feature", "fix")


@pytest.mark.parametrize(
    ("title", "files", "kind"),
    [
        ("Add CSV export", [FileChange("src/export.py", 140, 0), FileChange("tests/test_export.py", 60, 0)], "feature"),
        ("Avoid a crash when the list is empty", [FileChange("src/read.py", 3, 1)], "fix"),
        (
            "Extract the planner into its own module",
            [FileChange("a.rs", 2, 200), FileChange("b.rs", 204, 0)],
            "refactor",
        ),
    ],
)
def test_the_model_decides_the_rest(title, files, kind):
    verdict = classify(title, files=files)
    assert verdict.kind == kind
    assert verdict.reason.startswith("estimated")


def test_the_shipped_model_is_small_and_knows_todays_features():
    data = MODEL_FILE.read_bytes()
    known = json.loads(data.partition(b"\n")[0])["features"]
    files = [*CODE, FileChange("tests/test_cache.py", 20, 0)]
    found = features("Add support for options", "This is needed", files)
    assert len(data) < 2_000_000
    assert found.keys() == known.keys()
    assert all(found[group] <= set(known[group]) for group in ("title", "lead", "body", "shape"))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.text(), st.lists(st.text()), st.lists(st.builds(FileChange, st.text(), *[st.integers(0)] * 2)))
def test_anything_gets_a_kind_and_a_reason(title, body, labels, files):
    verdict = classify(title, body, labels, files)
    assert verdict.kind in get_args(Kind)
    assert verdict.reason


@pytest.mark.parametrize(
    ("title", "labels", "path", "kind"),
    [
        ("ci: Repair the image cache", ["bug", "ci"], "ci/image.sh", "ci"),
        ("tests: Fix a warning", ["bug"], "src/checks.c", "test"),
        ("Pin the runner", ["bug"], ".github/workflows/ci.yml", "ci"),
        ("Correct the sum", ["bug"], "docs/sums.md", "fix"),
        ("cache: Repair the count", ["bug", "small/refactor"], "src/cache.c", "fix"),
        ("cache: Use size_t for indices", ["small/refactor"], "src/cache.c", "refactor"),
    ],
)
def test_labels_as_projects_really_use_them(title, labels, path, kind):
    assert classify(title, labels=labels, files=[FileChange(path, 4, 2)]).kind == kind
