from tests.repos import DEPENDABOT, Repo
from training.corpus import build


def test_a_corpus_holds_peoples_tagged_changes_without_their_tags(tmp_path):
    repo = Repo(tmp_path / "api")
    repo.commit("feat(api): add paging (#1)\n\n* fix: last page\n\nSigned-off-by: A <a@acme.test>", {"a.py": "a\nb\n"})
    repo.commit("Untagged")
    repo.commit("build: bump left-pad", author=DEPENDABOT)
    repo.commit("chore: release 1.2.0")
    repo.commit("BUG: wrong module", {"a.py": None, "b.py": "a\nb\n"})
    rows = [(row["label"], row["title"], row["body"], row["files"]) for row in build("acme/api", repo.path, 10)]
    assert rows == [
        ("fix", "wrong module", "", [("b.py", 0, 0)]),
        ("feature", "add paging", "last page", [("a.py", 2, 0)]),
    ]
