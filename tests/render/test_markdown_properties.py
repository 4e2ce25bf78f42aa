"""What holds for every digest, on random months of awkward text."""

import random
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

from bot.config.digest_yml import Config
from bot.domain.change import ClosedIssue, Person, Release
from bot.render.markdown_escaping import size
from bot.writing.builtin.outline import write
from tests.rendered import render
from tests.work import MONTH, TIDY, body_of, change, digest_of

OPENINGS = ["Add ", "Fix ", "feat: ", "fix!: ", "Deprecate ", "Revert ", "Bump ", "docs: ", "[{}] Add ", "{}: ", ""]
WORDS = ["paging", "Tile GPU", "zx90", "the pool", "and", "to 1.2.3", "is 3x faster than", "修复", "😀", "\u202e"]
MARKUP = [
    *"`*_~[]()<>|\\!#@$&:\n\t\"'",
    *("@dev2", "@acme/team", "#3", "acme/web#3", "GH-4", "deadbeef12", ":tada:", "$x$", "[^1]", "[!NOTE]", "&amp;"),
    *("<img src=x>", "</details>", "<!--", "```", "**b**", "![a](http://x.test/a)", "[a](http://x.test)", "\n# h"),
    *("https://github.com/acme/api/pull/1", "www.x.test", "a@x.test", "\n/digest hide #1", "\n---\n", "1. ", "- "),
]
OUR_TAGS = {"a", "blockquote", "code", "details", "em", "h3", "li", "p", "pre", "strong", "sub", "summary", "ul"}
OUR_LINK = re.compile(r"https://(redirect\.)?github\.com/(acme/(api|web)/(pull|issues|commit|releases)/\S+|dev\d)")
SEEDS = range(60)


def text(chance):
    return "".join(chance.choice(WORDS + MARKUP) + chance.choice(["", " "]) for _ in range(chance.randint(1, 7)))


def month(seed):
    """The changes, and the other arguments of `digest_of`."""
    chance = random.Random(seed)
    people = [Person(str(key), f"dev{key}", text(chance)) for key in range(5)]
    tags, repositories = [text(chance) for _ in range(3)], ["acme/api", "acme/web"][: chance.randint(1, 2)]
    changes = []
    for number in range(1, chance.choice([2, 4, 15, 90])):
        title = chance.choice(OPENINGS).replace("{}", chance.choice(tags)) + text(chance)
        earlier = chance.choice(changes) if changes and chance.random() < 0.2 else None
        link = chance.choice([f"Reverts {earlier.sha}", f"Follow-up to #{earlier.number}"]) if earlier else ""
        changes.append(
            change(
                number,
                title,
                f"{chance.choice(tags)}/{text(chance)}.py",
                by=chance.choice([*people, TIDY, None]),
                repository=chance.choice(repositories),
                body=f"{link}\n\n{text(chance)}",
                labels=(f"area/{chance.choice(tags)}",),
                reviewers=(chance.choice(people),),
                closes=(ClosedIssue("acme/api", 500 + number, text(chance)),) * (chance.random() < 0.2),
                landed_at=datetime(2025, 9, 1 + number // 4, tzinfo=UTC),
            )
        )
    some = [chance.choice(changes).id for _ in range(3)]
    options = {
        "person": chance.choice([None, None, people[0]]),
        "config": Config(themes={text(chance): ("paging",)} if chance.random() < 0.3 else {}),
        "known": {
            "earlier_authors": frozenset(people[:2]),
            "releases": [Release(changes[0].repository, text(chance), datetime(2025, 9, 9, tzinfo=UTC))],
            "changelog": {MONTH: (f"[Removed] {text(chance)}",)},
        },
        "note": text(chance),
        "titles": {some[0]: text(chance)},
        "highlighted": frozenset(some[1:2]),
        "hidden": frozenset(some[2:] if len(changes) > 3 else ()),
    }
    return changes, options


def style_of(seed):
    return ("brief", "standard", "detailed")[seed % 3]


@pytest.mark.parametrize("seed", SEEDS)
def test_text_stays_text(seed):
    changes, options = month(seed)
    body = body_of(digest_of(changes, **options), style_of(seed), home="acme/hub")
    page = render(body)
    assert page.live == []
    assert set(page.tags) <= OUR_TAGS
    assert [link for link in page.links if not OUR_LINK.fullmatch(link)] == []
    assert page.tags.count("h3") == len(re.findall("^### ", body, re.M))
    assert page.text.endswith("authors' own words.")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_change_is_in_one_item_and_linked(seed):
    changes, options = month(seed)
    digest = digest_of(changes, **options)
    work = [entry for entry in digest.entries if not entry.automated]
    assert Counter(id_ for item in digest.items for id_ in item.ids) == Counter(entry.id for entry in work)
    assert digest.totals.changes + digest.totals.automated == len(digest.entries)
    links = render(body_of(digest, style_of(seed))).links
    for entry in work:
        address = f"https://redirect.github.com/{entry.change.repository}/pull/{entry.change.number}"
        assert (address in links) != entry.hidden


@pytest.mark.parametrize("seed", SEEDS)
def test_no_sentence_announces_reverted_work(seed):
    changes, options = month(seed)
    digest = digest_of(changes, **{**options, "highlighted": frozenset()})
    undone = {id_ for item in digest.items if item.kind == "revert" for id_ in item.ids}
    lines = [line for part in write(digest).sections for line in part.sentences]
    assert undone.isdisjoint(id_ for line in lines for id_ in line.changes)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_body_fits_any_limit_cut_between_entries_with_whole_totals(seed):
    changes, options = month(seed)
    digest = digest_of(changes, **options)
    whole = body_of(digest)
    limit = random.Random(seed).randint(500, max(500, size(whole)))
    body = body_of(digest, limit=limit)
    assert size(body) <= limit
    for line in {line for line in body.splitlines() if line.startswith("- ")} - set(whole.splitlines()):
        shortened = re.fullmatch(r"- .+( \(\[\S+\]\(\S+\)\)(?:, since reverted)?)", line)
        assert f"\n{line}: " in whole or (shortened and f"{shortened[1]}\n" in whole)
    assert {line for line in whole.splitlines() if re.match(r"\*\*\d+ pull", line)} <= set(body.splitlines())
    assert body.count("\n<details") == body.count("\n</details>")
    for fold in re.findall(r"<summary>All (\d+) changes(.*?)\n</details>", body, re.S):
        left_out = re.search(r"^\*(\d+) more left out", fold[1], re.M)
        assert fold[1].count("\n- ") + int(left_out[1] if left_out else 0) == int(fold[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_the_changes_does_not_matter(seed):
    changes, options = month(seed)
    again, _ = month(seed)
    random.Random(seed).shuffle(again)
    assert body_of(digest_of(again, **options), "detailed") == body_of(digest_of(changes, **options), "detailed")
