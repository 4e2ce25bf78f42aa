"""An invented organisation with a few months of work, for the tests of profiles and the site."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime

from bot.analysis.timeline import Timeline
from bot.config.digest_yml import Config
from bot.domain.change import Change, FileChange, History, Person, Repository
from bot.domain.corrections import NO_CORRECTIONS
from bot.domain.scope import Scope
from bot.site.content import Site
from bot.site.folder import write_site
from bot.site.pages import Pages
from bot.writing.builtin.outline import write
from bot.writing.builtin.overview import write_overview

AUTHOR = Person("1", "author", "Main Author")
REVIEWER = Person("2", "reviewer", "Élite Reviewer")
PARTNER = Person("3", "partner", "Zealous Partner")
VISITOR = Person("4", "visitor", "Brief Visitor")
AGENT = Person("5", "claude[bot]", "Claude", ("noreply@anthropic.com",), bot=True)


def landed(number, title, author, day, *paths, repository="acme/api", **fields):
    """`day` is like "09-30", in 2025. Each file gains 10 lines and loses 2."""
    moment = datetime.strptime(f"2025-{day} 02", "%Y-%m-%d %H").replace(tzinfo=UTC)
    sha = hashlib.sha1(f"{repository}{number}".encode()).hexdigest()
    files = tuple(FileChange(path, 10, 2) for path in paths)
    return Change(repository, number, sha, title, author, moment, files=files, **fields)


def history(changes, name="acme/api"):
    ordered = sorted(changes, key=lambda change: change.landed_at)
    return History(Repository(name, f"https://github.com/{name}"), ordered, earlier_authors=frozenset())


API = [
    landed(1, "feat: add a streaming parser", AUTHOR, "06-03", "src/parse/stream.py", "tests/test_stream.py"),
    landed(2, "fix: close sockets on timeout", AUTHOR, "06-10", "src/net/pool.py", reviewers=(REVIEWER,)),
    landed(3, "feat: add lazy loading", AUTHOR, "06-28", "src/load/lazy.py", "uv.lock"),
    landed(4, 'Revert "feat: add lazy loading"', PARTNER, "09-02", "src/load/lazy.py", body="Reverts acme/api#3"),
    landed(5, "feat: add webhooks", AUTHOR, "09-05", "a/x.py", "b/y.py", "c/z.py", coauthors=(PARTNER, AGENT)),
    landed(6, "fix: escape secret tokens", AUTHOR, "09-12", "src/auth/secret.rs", "docs/auth.md"),
    landed(7, "docs: explain the pool", VISITOR, "09-20", "docs/auth.md", reviewers=(AUTHOR,)),
    landed(8, "ci: test on Windows", PARTNER, "10-01", ".github/workflows/ci.yml"),
]
WEB = [
    replace(API[0], repository="acme/web"),
    landed(20, "feat: add a dark theme", AUTHOR, "07-15", "ui/theme.ts", repository="acme/web"),
]
HISTORIES = [history(API), history(WEB, "acme/web")]


def build_site(
    folder,
    histories=HISTORIES,
    corrections=NO_CORRECTIONS,
    opted_out=(),
    base_url="",
    config=None,
    teams=None,
):
    scope = Scope("organization", "acme") if histories[1:] else Scope("repository", histories[0].repository.name)
    site = Site(
        Timeline(histories, config or Config(), corrections),
        scope,
        write,
        write_overview,
        opted_out,
        teams or {},
    )
    write_site(folder, Pages(site, base_url).files)
    return site
