"""Invented changes, and the digests that they make."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.analysis.build_digest import build_digest
from bot.analysis.profiles import Profile
from bot.analysis.timeline import Timeline
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange, History, Person, Repository
from bot.domain.corrections import NO_CORRECTIONS, Corrections
from bot.domain.period import Month
from bot.domain.scope import Scope
from bot.render.digest_markdown import Extras, digest_pages
from bot.writing.builtin.outline import write
from tests.rendered import render

MONTH = Month(2025, 9)
ONE, TWO, THREE = (Person(str(key), f"dev{key}") for key in (1, 2, 3))
TIDY = Person("9", "tidy[bot]", bot=True)


def change(number, title, *paths, by=ONE, repository="acme/api", day=0, lines=10, **fields):
    """It lands `number` minutes into the month, or `day` days from then. Without paths it has a file of its own."""
    files = tuple(FileChange(path, lines, 0) for path in paths or [f"src/m{number}.py"])
    sha = hashlib.sha1(f"{repository}{number}".encode()).hexdigest()
    moment = datetime(2025, 9, 1, tzinfo=UTC) + timedelta(days=day, minutes=number)
    return replace(Change(repository, number, sha, title, by, moment, files=files), **fields)


def numbered(titles, first=1, **fields):
    return [change(number, title, **fields) for number, title in enumerate(titles, first)]


def history(changes, name="acme/api", **fields):
    return History(Repository(name, f"https://github.com/{name}"), changes, **fields)


def digest_of(changes, *, person=None, month=MONTH, config=None, known=None, **corrections):
    """Of the repository; of the organisation when the changes are in several. `known` goes to every history."""
    names = sorted({each.repository for each in changes}) or ["acme/api"]
    histories = [history([each for each in changes if each.repository == n], n, **known or {}) for n in names]
    scope = Scope("organization", "acme") if names[1:] else Scope("repository", names[0])
    if person:
        scope = Scope("contributor", person.display, person)
    return build_digest(scope, month, histories, config or Config(), Corrections(**corrections))


def build_profile(person, histories, config, corrections=NO_CORRECTIONS, *, opted_out=(), **bounds):
    return Profile(Timeline(histories, config, corrections, **bounds), person, opted_out)


def body_of(digest, style="standard", *, limit=65_536, **extras):
    extras = Extras(**{"home": "acme/api", **extras})
    return digest_pages(digest, write(digest, style), style=style, extras=extras, limit=limit, most_comments=0)[0]


def above_the_fold(digest, style="standard"):
    return render(body_of(digest, style).partition("<details")[0]).text


def lead_of(digest):
    return " ".join(sentence.text for sentence in write(digest).lead)


def sections_of(digest, style="standard"):
    found = {}
    for part in write(digest, style).sections:
        found.setdefault(part.heading, []).extend(line.text for line in part.sentences)
    return found


def groups_of(digest):
    return sorted(sorted(entry.change.number for entry in item.entries) for item in digest.items)


def ids(*numbers):
    return frozenset(f"acme/api#{number}" for number in numbers)


def filler(count, first=1000, kind="fix", **fields):
    """Changes that share no word but their kind."""
    return [change(n, f"{kind}: handle {'qzvk'[n % 4]}{n}w", **fields) for n in range(first, first + count)]
