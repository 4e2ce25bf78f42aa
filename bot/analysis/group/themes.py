"""The topics that work gathers around, from what people declared: configuration, tags, labels, folders and posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from bot.analysis.classify.file_roles import is_notes_file, looks_generated, role
from bot.analysis.digest import Digest, Entry, Theme, WorkItem, WrittenAccount
from bot.domain.change import Change, FileChange, History
from bot.domain.repository_reader import ReadFailed, RepositoryReader, text_of
from bot.groups import grouped
from bot.text import lexicon
from bot.text.globs import matches_name
from bot.text.titles import Title, is_kind_tag, spelling

MAX_THEMES = 8
_FEWEST_ITEMS = 3
_SHARE_OF_A_PACKAGE = 0.6
_AREA_LABEL = re.compile(
    r"(?:(?i:area|component|module|topic|scope|pkg|package|platform|subsystem) ?[:/-]|[AMO]-) ?(.+)"
)
_TICKET_KEYS = re.compile(r"([A-Z][A-Z0-9]+)-\*")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_NO_PLAN = re.compile(r"\W*(?:backlog|future|next|later|someday|icebox|triage|unplanned|unscheduled|tbd)\W*", re.I)
_ONLY_A_VERSION = re.compile(r"(?:release |version |v)?\d+\.[\dx][\w.-]*", re.I)
_PACKAGE = re.compile(r"(?:[^/]+/)?(?:packages|crates|modules|plugins|apps|services|pkg|internal|libs)/([^/]+)/")
_MOST_FROM_GITHUB = 40
_FEWEST_LINES = 15
_MOST_CITED = 40
"""A page that cites more is a list of changes, and no account of one piece of work."""
_LONGEST_TITLE = 120
_ACCOUNT = re.compile(r"blog|post|news|rfc|adr|design|report|proposal", re.I)
_TITLE = re.compile(r"""^(?:title: *["']?|# +)([^\n]*[^\s"'])""", re.M)


def configured_theme(change: Change, title: Title, themes: Mapping[str, Sequence[str]]) -> str | None:
    return next((name for name, patterns in themes.items() if any(_matches(change, title, p) for p in patterns)), None)


def areas_of(change: Change, title: Title, authored: Sequence[FileChange]) -> tuple[str, ...]:
    """Its tags and area labels, or else the package that holds most of its code."""
    labelled = (found[1] for label in change.labels if (found := _AREA_LABEL.fullmatch(label)))
    if named := tuple(area for area in (*title.tags, *labelled) if not is_kind_tag(area)):
        return named
    code = [file.path for file in authored if role(file.path) == "code"]
    packages = Counter(found[1] for path in code if (found := _PACKAGE.match(path)))
    return tuple(name for name, count in packages.items() if count > _SHARE_OF_A_PACKAGE * len(code))


def plan_of(change: Change, *, with_versions: bool = True) -> str | None:
    """The parent issue or the milestone that it belongs to. A bare version means something in one repository only."""
    names = (*(issue.plan for issue in change.closes), change.milestone)
    place = change.repository.rpartition("/")[2]
    plans = (each for each in names if each and not _NO_PLAN.fullmatch(each) and key_of(each) != key_of(place))
    name = next(plans, None)
    if name and _ONLY_A_VERSION.fullmatch(name):
        return f"{place} {name}" if with_versions else None
    return name


def is_in(theme: Theme, entry: Entry) -> bool:
    if theme.source == "area":
        return not entry.facts.theme and key_of(theme.name) in map(key_of, entry.facts.areas)
    return (entry.facts.theme or plan_of(entry.change)) == theme.name


def find_themes(
    items: Sequence[WorkItem], repositories: Collection[str], *, is_roll_up: bool = False
) -> tuple[Theme, ...]:
    """Configured themes, the largest plans, then the largest areas. `items` are most important first."""
    work = [item for item in items if item.visible and item.kind != "revert" and not item.visible[0].is_routine]
    headings = {item: next(filter(None, (entry.facts.theme for entry in item.visible)), None) for item in work}
    configured = grouped((heading, item) for item, heading in headings.items() if heading)
    plans = ((item, plan_of(each.change, with_versions=is_roll_up)) for item in work for each in reversed(item.visible))
    first_plans = {item: plan for item, plan in plans if plan and not headings[item]}
    planned = grouped((plan, item) for item, plan in first_plans.items())
    rest = (item for item in work if not headings[item] and item not in first_plans)
    areas = {(key_of(area), item): area for item in rest for area in item.visible[0].facts.areas}
    by_area = grouped(areas)
    themes = [Theme(heading, tuple(own), "configured") for heading, own in configured.items()]
    largest = sorted(planned.keys() - configured.keys(), key=lambda name: (-len(planned[name]), name))
    themes += [Theme(name, tuple(planned[name]), "planned") for name in largest[:MAX_THEMES]]
    own_names = (part for name in repositories for part in name.split("/"))
    banned = set(map(key_of, (*own_names, *configured, *lexicon.words("no_subjects"))))
    taken: set[WorkItem] = set()
    for key in sorted(by_area.keys() - banned, key=lambda key: (-len(by_area[key]), key)):
        free = [item for item in by_area[key] if item not in taken]
        if len(free) >= _FEWEST_ITEMS and len(themes) < len(configured) + MAX_THEMES:
            themes.append(Theme(Counter(areas[key, item] for item in by_area[key]).most_common(1)[0][0], tuple(free)))
            taken.update(free)
    return tuple(themes)


@lru_cache(1 << 12)
def key_of(name: str) -> str:
    """What the spellings of one area have in common."""
    return lexicon.singular(spelling(name))


def _matches(change: Change, title: Title, pattern: str) -> bool:
    if project := _TICKET_KEYS.fullmatch(pattern):
        key = rf"(?<![\w-]){project[1]}-\d"
        return bool(re.search(key, change.title, re.I) or re.search(key, _COMMENT.sub("", change.body)))
    if re.search(r"[/*?.]", pattern):
        globs = (pattern.lstrip("/"), pattern.removeprefix("**/"), f"{pattern.strip('/')}/*")
        if any(matches_name(file.path, globs) for file in change.files):
            return True
    words = re.findall(r"[\w.-]+", change.title.lower())
    if "*" in pattern:
        return any(matches_name(word, [pattern.lower()]) for word in words)
    labelled = (found[1] for label in change.labels if (found := _AREA_LABEL.fullmatch(label)))
    named = map(key_of, (*title.tags, *change.labels, *labelled, *words))
    return key_of(pattern) in named or bool(re.search(rf"(?<!\w){re.escape(pattern)}(?!\w)", change.title, re.I))


def may_be_an_account(path: str) -> bool:
    return path.endswith((".md", ".mdx", ".rst")) and not (is_notes_file(path) or looks_generated(path))


def worth_reading(histories: Iterable[History], names: Collection[str], cloned: bool = False) -> dict[str, list[str]]:
    """By repository, the pages of which anyone wrote a fair part."""
    found = {}
    for history in (each for each in histories if each.repository.name in names):
        files = (file for change in history.changes for file in change.files if file.added >= _FEWEST_LINES)
        pages = [file for file in files if may_be_an_account(file.path)]
        pages.sort(key=lambda file: (not _ACCOUNT.search(file.path), -file.added))
        if paths := dict.fromkeys(each.path for each in pages):
            found[history.repository.name] = list(paths)[: None if cloned else _MOST_FROM_GITHUB]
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
