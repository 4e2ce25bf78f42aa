from datetime import UTC, datetime

import pytest

from bot.analysis.credit import Credit, credit, find_person, is_person
from bot.config.digest_yml import Config, Ignore
from bot.domain.change import Change, History, Person, Repository
from bot.errors import InputError


def who(name=None, login=None, email=None, bot=False):
    return Person(f"{login}/{name}/{email}", login, name, (email,) if email else (), bot)


ADA, BO = who("Ada Moreno", "amo", "ada@acme.test"), who(login="bolind")
CLAUDE, COPILOT = who("Claude", email="noreply@anthropic.com"), who(login="copilot-swe-agent", bot=True)
TIDY, EXPORT = who(login="tidy", bot=True), who("acme authors", email="export@acme.test")


def change(author, title="Add paging", **more):
    return Change("acme/api", 1, "a" * 40, title, author, datetime(2025, 9, 1, tzinfo=UTC), **more)


@pytest.mark.parametrize(
    "person",
    [
        *map(who, ["tidy[bot]", "GitHub Actions", "Release Bot", "acmebot", "Cursor Agent", "Claude Opus 4", "root"]),
        *(who(login=login) for login in ["k8s-ci-robot", "Copilot", "cursoragent", "claude", "bors", "ghost"]),
        *(TIDY, CLAUDE, EXPORT, who(login="devin-ai-integration", bot=True)),
        who("Acme Builds", email="builds@acme.test"),
    ],
    ids=lambda person: person.display,
)
def test_not_people(person):
    assert not is_person(person)


@pytest.mark.parametrize(
    "person",
    [
        *map(who, ["Ann Talbot", "jtalbot", "Yann Le Bot", "Yann BOT", "Leroy Jenkins", "Claude Martin", "Mei Ai"]),
        *(who("Devin", email="devin@acme.test"), who("Devin", "dvn"), who("Kim Sato", "kimbot"), who("root", "kim")),
    ],
    ids=lambda person: person.display,
)
def test_people(person):
    assert is_person(person)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (change(ADA, "Bump left-pad from 1 to 2"), Credit(ADA)),
        (change(ADA, coauthors=(BO, BO), reviewers=(ADA, BO, TIDY)), Credit(ADA, (BO,), (BO,))),
        (change(ADA, coauthors=(who("root", email="root@box"), who("ada moreno"), who("amo"), TIDY)), Credit(ADA)),
        (change(ADA, coauthors=(CLAUDE,)), Credit(ADA, with_agent=True)),
        (change(ADA, reviewers=(COPILOT,)), Credit(ADA)),
        (change(COPILOT, requester=BO, coauthors=(ADA, BO)), Credit(BO, (ADA,), with_agent=True)),
        (change(COPILOT, coauthors=(ADA,)), Credit(ADA, with_agent=True)),
        (change(COPILOT), Credit(COPILOT, automated=True)),
        (change(TIDY, "Bump x", body="Backported a fix", coauthors=(ADA,)), Credit(TIDY, automated=True)),
        (change(TIDY, "Fix leak (#5)", coauthors=(ADA,), branch="release/1"), Credit(ADA)),
        (change(TIDY, "Update the retry limit (#5)", coauthors=(ADA,), branch="release/1"), Credit(ADA)),
        (change(EXPORT, "Update lib dependency to use revision 0123456789abcdef"), Credit(EXPORT, automated=True)),
        (change(EXPORT, "Update the paging guide"), Credit(None)),
        (change(who(login="copybara-service", bot=True), coauthors=(ADA,)), Credit(ADA)),
        (change(None, coauthors=(BO,)), Credit(None, (BO,))),
    ],
)
def test_credit(given, expected):
    assert credit(given, Config()) == expected


@pytest.mark.parametrize("spelling", ["amo", "@AMO", "amo[bot]", "Ada Moreno", "ada@acme.test"])
def test_an_ignored_author_is_left_out_in_every_role(spelling):
    config = Config(ignore=Ignore(authors=(spelling,)))
    assert credit(change(ADA), config) is None
    assert credit(change(COPILOT, requester=ADA), config) is None
    assert credit(change(BO, coauthors=(ADA,), reviewers=(ADA,)), config) == Credit(BO)


def test_ignored_bots_and_labels():
    config = Config(ignore=Ignore(authors=("tidy",), labels=("Skip Digest",)))
    assert credit(change(who("tidy[bot]")), config) is None
    assert credit(change(ADA, labels=("skip digest",)), config) is None


HISTORY = History(
    Repository("acme/api"),
    [change(ADA, reviewers=(BO,)), change(TIDY), change(who("Alex", email="a@1.test"), coauthors=(who("Alex", "ax"),))],
)


@pytest.mark.parametrize("text", ["@amo", " ada moréno ", "Moreno, Ada", "ADA@acme.test", "NightOwl"])
def test_finding_a_person(text):
    assert find_person(text, [HISTORY], [("nightowl", ADA)]) == ADA


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Ada Morena", r"did you mean Ada Moreno\?"),
        ("moreno", r"did you mean Ada Moreno\?"),
        ("Alex", "choose one of a@1.test, ax"),
        ("tidy[bot]", "is a bot"),
        ("zzz", "no contributor 'zzz' was found"),
    ],
)
def test_not_finding_a_person(text, problem):
    with pytest.raises(InputError, match=problem):
        find_person(text, [HISTORY])


def test_a_name_that_has_its_surname_first_is_turned_round():
    names = [Person("a", name=name).display for name in ("Moreno, Ada", "Moreno, Jr", "Acme, Inc")]
    assert names == ["Ada Moreno", "Moreno, Jr", "Acme, Inc"]


def test_an_account_is_a_bot_if_its_name_and_its_login_both_say_so():
    assert not is_person(Person("a", "harborbot", "Harbor K. Bot"))
    assert not is_person(Person("b", "harbor-helper", "Harbor (Bot)"))
    assert is_person(Person("c", "amoreno", "Ada Bot"))
