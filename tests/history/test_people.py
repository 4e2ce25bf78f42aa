"""One person under several names, in a clone and in the app."""

import pytest

from bot.config.digest_yml import Config
from bot.config.load_digest_yml import ConfigError, parse
from bot.history.aliases import Mailmap
from bot.history.identities import Identity, is_own_alias
from tests.app.sync.record import recorded
from tests.history.readers import digests_of_clone
from tests.repos import Repo

NAMES = "Luca Marino <luca.marino@acme.test>", "Marino <lm@home.test>", "lumar <lumar@laptop.test>"
PEOPLE = "people:\n  '@lmarino': [Luca Marino, LM@home.test, lumar]\n"


def test_people_in_digest_yml_are_joined_in_a_clone(tmp_path):
    repo = Repo(tmp_path / "api")
    for name in NAMES:
        repo.commit("Work", author=name)
    assert digests_of_clone(repo, Config())[-1].totals.contributors == 3
    joined = digests_of_clone(repo, Config(**parse(PEOPLE).values))[-1]
    assert [(entry.author.login, entry.author.name) for entry in joined.entries] == [("lmarino", "Luca Marino")] * 3
    assert joined.totals.contributors == 1


@pytest.mark.parametrize("file_of", ["acme/api", "acme/.github"])
async def test_people_in_digest_yml_are_joined_in_the_app_until_taken_out_again(bot, github, file_of):
    api = github.repository("acme/api")
    configured = api if file_of == api.full_name else github.repository(file_of)
    github.user("lmarino")
    api.push("Tune the cache", NAMES[1], at="2025-09-02")
    api.push("Add paging", NAMES[0], at="2025-09-03")
    api.merge("Add sorting", "lumar", at="2025-09-04")
    await bot.install()
    assert "3 contributors" in api.post("September").body

    configured.configure(PEOPLE)
    await bot.settle()
    changes = await recorded(bot)
    assert {changes[title].author.login for title in ("Tune the cache", "Add paging", "Add sorting")} == {"lmarino"}

    configured.write(".github/digest.yml", "day: 1\n", message="Part them")
    await bot.settle()
    assert "3 contributors" in api.post("September").body


@pytest.mark.parametrize(
    ("text", "problem"),
    [("people: {Luca Marino: [lumar]}", "not a GitHub login"), ("people: {a: [Lu], b: [lu]}", "already listed for a")],
)
def test_people_that_cannot_be_right_are_refused(text, problem):
    with pytest.raises(ConfigError, match=problem):
        parse(text)


async def test_someone_who_names_themselves_as_coauthor_is_one_person(bot, github, tmp_path):
    handle, name = "nadia-dev <nk@home.test>", "Nadia Karim <nadia.karim@acme.test>"
    repo, api = Repo(tmp_path / "api"), github.repository("acme/api")
    for message, author in (("Add sorting", name), (f"Add paging\n\nCo-authored-by: {name}", handle)):
        repo.commit(message, author=author)
        api.push(message, author, at="2025-09-02")
    await bot.install()
    for changes in (await recorded(bot)).values(), [e.change for e in digests_of_clone(repo, Config())[-1].entries]:
        assert (len({change.author for change in changes}), [change.coauthors for change in changes]) == (1, [(), ()])


@pytest.mark.parametrize(
    ("author", "coauthor", "same"),
    [
        ("nkarim", "Nadia Karim", True),
        ("Nadia Karim", "Karim", True),
        ("Nadia Karim", "Nadia Petrova", False),
        ("Nadia Karim", "petrova", False),
        ("Al Karim", "al-builds", False),
        ("nadia", "nadia-p", False),
    ],
)
def test_a_coauthor_is_the_author_only_under_a_handle_made_from_their_name(author, coauthor, same):
    assert is_own_alias(author, coauthor) == same


async def test_the_app_follows_mailmap(bot, github):
    api, ada = github.repository("acme/api"), github.user("ada")
    api.push("Start", ada, at="2025-01-01")
    for number in range(110):
        api.push(f"Step {number}", "bob", at="2025-01-02")
    api.push("Tune the cache", "moro <am@home.test>", at="2025-09-02")
    await bot.install()
    api.write(".mailmap", f"<{ada.email}> <AM@home.test>\n")
    await bot.settle()
    assert (await recorded(bot))["Tune the cache"].author.login == "ada"


def test_mailmap_is_read_as_git_reads_it(tmp_path):
    text = (
        "# Old <hidden@a.test> <one@a.test>\nOne <one@a.test>\n<two@b.test> <two@a.test> # moved\n"
        "Two <two@a.test>\r\nThree <three@b.test> <THREE@a.test>\nFour <four@b.test> Shared <team@a.test>\nno address\n"
    )
    repo = Repo(tmp_path / "api")
    repo.commit("Start", {".mailmap": text})
    written = [Identity("x", f"{name}@a.test") for name in ("one", "two", "three", "team", "other")]
    written.append(Identity("shared", "team@a.test"))
    by_git = repo.git("check-mailmap", *(f"{name} <{email}>" for name, email in written)).splitlines()
    assert ["{} <{}>".format(*Mailmap(text).proper(each)) for each in written] == by_git
