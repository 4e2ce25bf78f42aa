from collections.abc import Iterator

from bot.app.operate.erasure import Erasure, erase_person
from bot.app.runtime import real_time
from bot.cli.options import show
from bot.config.settings import load_settings
from bot.store.migrate import existing_database
from bot.writing.spans import counted

_REMAINS = (
    "What remains:",
    "  - Their changes, credited to nobody, and an id and hashes that keep them from being recorded again.",
    "  - A first name, a login used as an everyday word, and their name in paths, digest.yml and .mailmap.",
    "  - On GitHub: their own comments, posts in archived repositories, and each post's edit history.",
    "  - Copies in backups, logs, built sites and e-mails.",
)


def erase(who: str, dry_run: bool) -> None:
    with existing_database(load_settings().database_url) as database:
        erasure = erase_person(database, who, real_time(), dry_run=dry_run)
    show([*_summary(erasure, dry_run), *_REMAINS])


def _summary(erasure: Erasure, dry_run: bool) -> Iterator[str]:
    yield f"{'Would erase' if dry_run else 'Erased'}: {', '.join(erasure.person.describe())}"
    if found := [counted(count, noun) for noun, count in erasure.counts.items() if count]:
        yield f"From: {', '.join(found)}"
    if erasure.withdrawn or erasure.rewritten or erasure.replies:
        yield "The server would then:" if dry_run else "The server will now, or when it next starts:"
    yield from (f"  withdraw {post.url or post.key}" for post in erasure.withdrawn)
    yield from (f"  rewrite  {post.url or post.key}" for post in erasure.rewritten)
    if erasure.replies:
        yield f"  withdraw {counted(erasure.replies, 'reply', 'replies')} to commands by or about them"
