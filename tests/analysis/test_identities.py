import pytest

from bot.history.identities import Identity, Usage, merge_identities

NOREPLY = "users.noreply.github.com"


def merged(*written):
    """The earlier an identity is listed, the older it is and the more it was used."""
    identities = [Identity(*text.removesuffix(">").split(" <")) for text in written]
    people = merge_identities({each: Usage(99 - age, age, age) for age, each in enumerate(identities)})
    return [people[each] for each in identities]


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (["amoreno <Ada@acme.test>", "Ada Moreno <ada@acme.test>"], "Ada Moreno"),
        (["Moreno, Ada <a@one.test>", "ada.moreno <b@two.test>", "Ada Moréno <c@three.test>"], "Ada Moréno"),
        (["NightOwlCodes <a@one.test>", "NightOwlCodes <b@two.test>", "Ada Moreno <a@one.test>"], "Ada Moreno"),
        ([f"old <7+old@{NOREPLY}>", f"Ada Moreno <7+new@{NOREPLY}>", "new <a@one.test>"], "Ada Moreno"),
        (["inkwell <a@one.test>", "inkwell <b@two.test>"], "inkwell"),
        ([f"{name} <ada@acme.test>" for name in ("Ada Moreno", "ada", "owl", "night owl", "ink")], "Ada Moreno"),
        (["root <ada@acme.test>", "Ada Moreno <ada@acme.test>"], "Ada Moreno"),
        (["林小雨 <a@one.test>", "林小雨 <b@two.test>"], "林小雨"),
    ],
)
def test_one_person(written, name):
    people = merged(*written)
    assert (len(set(people)), people[0].name) == (1, name)


@pytest.mark.parametrize(
    "written",
    [
        ["Alex <alex@one.test>", "Alex <alex@two.test>"],
        ["alex <a@one.test>", "alex <b@two.test>"],
        ["Your Name <a@one.test>", "Your Name <b@two.test>"],
        ["Ada Moreno <root@localhost>", "Bo Lindqvist <root@localhost>"],
        ["Ada Moreno <>", "Bo Lindqvist <>"],
        ["Ada Moreno <team@acme.test>", "Bo Lindqvist <team@acme.test>", "Cy Okafor <team@acme.test>"],
        ["Ada Moreno <ada@acme.test>", "github-actions[bot] <ada@acme.test>"],
        ["Claude <noreply@anthropic.com>", "Claude <claude@acme.test>"],
    ],
)
def test_different_people(written):
    assert len(set(merged(*written))) == len(written)


@pytest.mark.parametrize("name", ["Bo Lindqvist", "bolind99"])
def test_one_persons_name_with_anothers_address_does_not_join_them(name):
    ada, bo, _, mixed = merged(
        "Ada Moreno <ada@acme.test>",
        "Bo Lindqvist <bo@acme.test>",
        "bolind99 <bo@acme.test>",
        f"{name} <ada@acme.test>",
    )
    assert ada != bo == mixed
    assert bo.emails == ("bo@acme.test",)


def test_a_key_outlasts_new_addresses_and_reveals_none():
    [before] = merged("Ada Moreno <ada@acme.test>")
    after, _ = merged("Ada Moreno <ada@acme.test>", f"Ada Moreno <7+amo@{NOREPLY}>")
    assert (after.key, after.login) == (before.key, "amo")
    assert "acme" not in after.key


def test_a_workflow_that_commits_everyones_work_under_one_address_does_not_join_them():
    names = ["Ada Moreno", "bolindqvist", "cyokafor", "nightowlcodes", "inkwellworks"]
    own = [Identity(name, f"{at}@acme.test") for at, name in enumerate(names)]
    shared = [Identity(name, f"amoreno@{NOREPLY}") for name in names]
    people = merge_identities({each: Usage(50 if each in (*own, shared[0]) else 2, 1, 1) for each in (*own, *shared)})
    assert len(set(people.values())) == len(names)
    assert [people[each] for each in shared] == [people[each] for each in own]
