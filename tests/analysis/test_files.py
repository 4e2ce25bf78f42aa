import pytest

from bot.analysis.classify.file_roles import generated_matcher, ignore_matcher, role

ROLES = {
    "code": ["src/latest.py", "src/contest/Main.java", "pkg/build/plan.go", "src/ci/client.rs"],
    "test": ["tests/data/a.json", "pkg/plan_test.go", "web/plan.spec.ts", "src/PlanTest.java", "tests/golden.md"],
    "docs": ["README.md", "docs/conf.py", "tests/README.md", ".github/workflows/README.md"],
    "ci": [".github/workflows/test.yml", "Jenkinsfile", "ci/run.sh"],
    "build": ["lib/CMakeLists.txt", "Cargo.toml", "requirements-dev.txt", "lib/BUILD"],
    "data": ["configs/tuned.csv", ".gitignore", "logo.png"],
}


@pytest.mark.parametrize(("expected", "paths"), ROLES.items())
def test_roles(expected, paths):
    assert {path: role(path) for path in paths} == dict.fromkeys(paths, expected)


@pytest.mark.parametrize(
    "path", ["uv.lock", "web/package-lock.json", "go.sum", "vendor/a/b.go", "third_party/z/z.c", "a.min.js", "a.pb.go"]
)
def test_lock_vendored_and_generated_files(path):
    assert generated_matcher("")(path)


@pytest.mark.parametrize("path", ["src/lock.py", "src/vendors.py", "src/generator.go", "third-party/z/CMakeLists.txt"])
def test_files_that_people_wrote(path):
    assert not generated_matcher("")(path)


@pytest.mark.parametrize(
    ("attributes", "path", "generated"),
    [
        ("api/** linguist-generated", "api/v1/client.py", True),
        ("\ufeff*.pyi text linguist-vendored=true\r\n", "src/a.pyi", True),
        ('"my api/*.py" linguist-generated', "my api/a.py", True),
        ("api linguist-generated", "api/client.py", False),
        ("# api/** linguist-generated", "api/client.py", False),
        ("vendor/** -linguist-vendored", "vendor/ours.go", False),
        ("api/** linguist-generated\napi/own.py linguist-generated=false", "api/own.py", False),
        ("*.lock -linguist-generated\n*.lock !linguist-generated", "uv.lock", True),
        ("[z-a linguist-generated", "a.py", False),
    ],
)
def test_gitattributes_have_the_last_word(attributes, path, generated):
    assert generated_matcher(attributes)(path) is generated


def test_ignored_paths_are_read_like_gitignore():
    is_ignored = ignore_matcher(("samples/", "*.csv", "!keep.csv"))
    paths = ["samples/a/b.py", "data/a.csv", "data/keep.csv", "src/samples.py"]
    assert [is_ignored(path) for path in paths] == [True, True, False, False]
