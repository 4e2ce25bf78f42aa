"""Posts and docs that cite changes. What a project wrote about some work shows that it was one project."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from bot.analysis.classify.file_roles import is_notes_file, looks_generated
from bot.analysis.digest import Digest, Theme, WorkItem, WrittenAccount
from bot.domain.change import History
from bot.domain.repository_reader import ReadFailed, RepositoryReader, text_of

_MOST_READ = 40
_FEWEST_LINES = 15
_MOST_CITED = 40
"""A page that cites more is a list of changes, and no account of one piece of work."""
_LONGEST_TITLE = 120
_ACCOUNT = re.compile(r"blog|post|news|rfc|adr|design|report|proposal", re.I)
_TITLE = re.compile(r"""^(?:title: *["']?|# +)([^\n]*[^\s"'])""", re.M)


def worth_reading(histories: Iterable[History], repositories: Collection[str]) -> dict[str, list[str]]:
    """By repository, the pages of which anyone wrote a fair part."""
    found = {}
    for history in (each for each in histories if each.repository.name in repositories):
        files = (file for change in history.changes for file in change.files if file.added >= _FEWEST_LINES)
        pages = [file for file in files if file.path.endswith((".md", ".mdx", ".rst"))]
        pages.sort(key=lambda file: (not _ACCOUNT.search(file.path), -file.added))
        paths = dict.fromkeys(
            each.path for each in pages if not (is_notes_file(each.path) or looks_generated(each.path))
        )
        if paths:
            found[history.repository.name] = list(paths)[:_MOST_READ]
    return found


async def read_accounts(
    readers: Mapping[str, RepositoryReader], wanted: Mapping[str, Sequence[str]]
) -> list[WrittenAccount]:
    """Of the pages as they stand today. A repository that cannot be read gives none."""
    found = []
    for name in sorted(wanted.keys() & readers.keys()):
        with suppress(ReadFailed):
            files = await readers[name].files(("HEAD", path) for path in wanted[name])
            found += [_account(name, path, text_of(text)) for (_, path), text in files.items()]
    return [each for each in found if 0 < len(each.numbers) <= _MOST_CITED]


def _account(repository: str, path: str, text: str) -> WrittenAccount:
    # A bare number may count anything, and one in a link's text may be another repository's.
    cited = re.findall(rf"(?:{re.escape(repository)}(?:/pull/|#)|:pr:`|\(#|\bPR #)(\d{{1,9}})\b(?![-\]])", text, re.I)
    title = _TITLE.search(text[:2000])
    name = title[1][:_LONGEST_TITLE] if title else path.rpartition("/")[2]
    return WrittenAccount(repository, path, name, frozenset(map(int, cited)))


def with_accounts(digest: Digest, accounts: Sequence[WrittenAccount]) -> Digest:
    """The work that one page cites becomes a theme, and comes before the others."""
    items: defaultdict[WrittenAccount, list[WorkItem]] = defaultdict(list)
    for item in digest.items:
        standing = [entry for entry in item.visible if entry.is_delivered and not entry.is_embargoed]
        if account := next((each for each in accounts if any(map(each.cites, standing))), None):
            items[account].append(item)
    cited = [Theme(each.title, tuple(own), "account", each) for each, own in items.items() if own[1:]]
    taken = {item for theme in cited for item in theme.items}
    others = [replace(theme, items=tuple(item for item in theme.items if item not in taken)) for theme in digest.themes]
    cited.sort(key=lambda theme: -len(theme.items))
    return replace(digest, themes=(*cited, *(theme for theme in others if theme.items)))
