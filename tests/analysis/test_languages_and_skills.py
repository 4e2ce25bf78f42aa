import pytest

from bot.analysis.classify.skills import languages, skills, worth_naming
from bot.domain.change import FileChange
from tests.work import change, digest_of


def work(*changes):
    """Each change is a title and {path: lines}."""
    made = [
        change(number, title, files=tuple(FileChange(path, lines, 0) for path, lines in files.items()))
        for number, (title, files) in enumerate(changes, start=1)
    ]
    return digest_of(made).entries


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": 5, "b.rs": 9, "c.pyi": 5}, ["Python", "Rust"]),
        (
            {"a.mlir": 5, "a.td": 4, "CMakeLists.txt": 3, "k.cu": 2, "k.hip": 1},
            ["MLIR", "TableGen", "CMake", "CUDA", "HIP"],
        ),
        ({"lib/plan.h": 9, "lib/other.cpp": 1}, ["C++"]),
        ({"lib/plan.h": 9, "lib/plan.c": 1, "lib/a.cpp": 1, "lib/b.cpp": 1}, ["C", "C++"]),
        ({"include/plan.h": 9, "src/plan.cc": 1}, ["C++"]),
        ({"a.py": 90, "README.md": 10}, ["Python"]),
        ({"a.py": 10, "ci.yml": 90}, ["YAML", "Python"]),
        ({"config.cmake.in": 3, "moved.go": 0, "data.json": 900}, ["CMake"]),
    ],
)
def test_languages_go_by_lines(files, expected):
    assert [language.name for language in worth_naming(languages(work(("Work", files))))] == expected


def test_a_language_names_its_lines_and_changes():
    [python] = languages(work(("One", {"a.py": 3, "b.py": 4}), ("Two", {"logo.png": 0}), ("Three", {"a.py": 1})))
    assert (python.weight, python.changes) == (8, ("acme/api#1", "acme/api#3"))


@pytest.mark.parametrize(
    ("title", "files", "expected"),
    [
        ("Add padding", {"norm.cu": 40, "tests/test_norm.py": 40}, {"GPU programming"}),
        ("Cache CUDA downloads", {".github/workflows/test.yml": 5}, {"CI/CD"}),
        ("Explain the CUDA build", {"docs/gpu.md": 50}, {"Documentation"}),
        ("Link zlib statically", {"CMakeLists.txt": 5}, {"Build systems"}),
        ("Add a streaming API endpoint", {"stream.py": 50}, {"API design"}),
        ("Add a streaming API", {"stream.py": 50}, set()),
        ("Fix API typo", {"stream.py": 1}, set()),
        ("Fix long paths on Windows with MSVC", {"paths.py": 5}, {"Windows development"}),
        ("Shrink the sliding window", {"rate.py": 5}, set()),
        ("Bump postgres from 1.0 to 1.1", {"Cargo.toml": 1}, {"Dependency management"}),
        ('Revert "Add padding"', {"norm.cu": 40}, set()),
    ],
)
def test_what_one_change_shows(title, files, expected):
    assert {skill.name for skill in skills(work((title, files)))} == expected


def test_a_change_with_a_single_hint_is_no_evidence():
    hinted, plain = ("Pad the kernel", {"pad.py": 5}), ("Pad rows", {"norm.cu": 5})
    assert skills(work(hinted)) == ()
    assert skills(work(hinted, *[plain] * 4))[0].weight == 4


def test_one_word_is_no_skill_however_often_it_recurs():
    repeated = [("Fix the lowering of names", {"app/lowering.py": 5})] * 6
    assert skills(work(*repeated)) == ()
    assert [skill.name for skill in skills(work(*repeated, ("Emit LLVM", {"emit.py": 5})))] == ["Compiler development"]


def test_a_stray_word_in_much_work_is_no_skill():
    assert skills(work(("Fix a mutex deadlock", {"a.py": 1}), *[("Work", {"a.py": 1})] * 50)) == ()
