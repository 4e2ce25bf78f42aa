"""The record as a model sees it: sources, each with a key that sentences cite."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from bot.analysis.digest import ChangelogLine, Digest, Entry, Notice, WorkItem
from bot.domain.change import Release
from bot.text.changelog_entries import plain_text
from bot.text.descriptions import MAX_READ, read_description

Facts = Mapping[str, str]
CUT = " [the rest is cut]"
_MOST_CHANGES_READ = 5
_MOST_PATHS = 4
_MOST_EXHIBITS = 4
_LONGEST_EXHIBIT = 900
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_EXHIBIT = re.compile(r"^ {0,3}```(?s:.*?)(?:```|\Z)|(?:^[|>].*\n?)+|(?<=\n\n)(?:^(?: {4}|\t).*\n?)+", re.M)
_PADDING = re.compile(r"([ -])\1{3,}")
# A model has no use for these, and their digits would vouch for invented numbers.
_REFERENCE = re.compile(r"\(#\d+\)|https?://[^\s)]+|(?:\b(?:closes|fixes|resolves|see):? )?(?<!\w)#\d+", re.I)


@dataclass(frozen=True, eq=False)
class Source:
    """A work item, a line of a changelog, or the facts of the period."""

    key: str
    facts: Facts = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    item: WorkItem | None = None
    releases: tuple[Release, ...] = ()
    """Those that a changelog lists it under. They outrank ancestry, which can miss a backport."""
    diff: str = ""
    longest: int | None = None
    """The characters to which each of its texts is cut, where the whole does not fit the model's context."""

    @cached_property
    def records(self) -> list[Facts]:
        """Its own facts, then those of each change."""
        read = [_facts_of(entry) | self._released(entry) for entry in self.entries[:_MOST_CHANGES_READ]]
        unread = "\n".join(entry.title for entry in self.entries[_MOST_CHANGES_READ:])
        records = [self.facts, *read, {"titles of its further changes": unread, "diff": self.diff}]
        filled = ({name: cut(text, self.longest) for name, text in each.items() if text} for each in records)
        return [record for record in filled if record]

    @property
    def text(self) -> str:
        return "\n".join(text for record in self.records for text in record.values())

    @property
    def is_corrected(self) -> bool:
        return any(map(_is_corrected, self.entries))

    @property
    def is_highlighted(self) -> bool:
        return bool(self.item and self.item.highlighted)

    def _released(self, entry: Entry) -> dict[str, str]:
        tags = [release.tag for release in self.releases] or entry.change.released_in
        return {"released in": "not released yet" if tags == () else ", ".join(tags or ())}

    def halved(self) -> "Source":
        longest = self.longest or max((len(text) for record in self.records for text in record.values()), default=0)
        return replace(self, longest=max(longest // 2, 1))


def cut(text: str, longest: int | None) -> str:
    return text if longest is None or len(text) <= longest else text[:longest] + CUT


def work_sources(items: Iterable[WorkItem]) -> list[Source]:
    sources: list[Source] = []
    for item in items:
        if standing := tuple(entry for entry in item.visible if entry.is_delivered or item.kind == "revert"):
            line = item.line if item.line and item.line.entry in standing else None
            repeats_or_is_overruled = standing[0].change.changelog_lines or _is_corrected(standing[0])
            facts = _facts_of_line(line) if line and not repeats_or_is_overruled else {}
            listed_in = line.releases if line and len(standing) == 1 else ()
            sources.append(Source(f"c{len(sources) + 1}", facts, standing, item, listed_in))
    return sources


def note_source(key: str, notice: Notice) -> Source:
    facts = {
        "note": notice.level,
        **(_facts_of_line(notice.line) if notice.line else {}),
        "advisories": ", ".join(notice.advisories),
        "released in": "not released yet" if notice.releases == () else _tags(notice.releases or ()),
    }
    return Source(key, facts)


def period_source(digests: Sequence[Digest], description: str) -> Source:
    """`digests` are newest first."""
    scope = digests[0].scope
    repositories = dict.fromkeys(entry.change.repository for digest in digests for entry in digest.entries)
    releases = [release for digest in digests for release in digest.releases]
    facts = {
        "digest of": f"the work of {scope.person.display}" if scope.person else scope.name,
        "period": " to ".join(dict.fromkeys(digest.period.label for digest in (digests[-1], digests[0]))),
        "repositories": ", ".join(repositories) if scope.kind != "repository" else "",
        "project": description,
        "languages": ", ".join(language.name for language in digests[0].languages[:_MOST_PATHS]),
        "releases made in the period": _tags(releases, with_repository=len(repositories) > 1),
    }
    return Source("period", facts)


def evidence_checksum(digest: Digest) -> str:
    """It changes with anything that a model could be shown, and parses nothing."""
    changes = [(entry.title, entry.why, entry.change) for entry in digest.by_id.values() if not entry.hidden]
    said = [
        (title, why, each.body, each.changelog_lines, each.released_in, [issue.title for issue in each.closes])
        for title, why, each in changes
    ]
    return hashlib.sha256(json.dumps([said, [line.text for line in digest.changelog]]).encode()).hexdigest()


def without_references(text: str) -> str:
    return _REFERENCE.sub("", text).strip()


def _is_corrected(entry: Entry) -> bool:
    return entry.retitled or entry.why is not None


def _facts_of(entry: Entry) -> dict[str, str]:
    """What people corrected stands in place of what the author wrote."""
    change = entry.change
    status = "since reverted" if entry.reverted_by else ""
    if _is_corrected(entry):
        return {"change": entry.title, "reason": entry.why or "", "status": status}
    files = sorted(entry.change.files, key=lambda file: -file.added - file.deleted)
    return {
        "change": without_references(entry.title),
        "description": without_references("\n".join(_description(change.body))),
        # An issue elsewhere may be private, though this repository is not.
        "closes issues": "\n".join(
            issue.title for issue in change.closes if issue.title and issue.repository == change.repository
        ),
        "changelog": without_references("\n".join(map(plain_text, change.changelog_lines))),
        "main files": " ".join(file.path for file in files[:_MOST_PATHS]),
        "status": status,
    }


def _description(body: str) -> Iterator[str]:
    """The author's prose, then the tables, code and quoted blocks, which may hold a measurement or a required step."""
    for heading, passages in groupby(read_description(body).passages, key=lambda passage: passage.heading):
        yield from [f"{heading}:"] if heading else []
        yield from dict.fromkeys(passage.text for passage in passages)
    exhibits = _EXHIBIT.findall(_COMMENT.sub("", body[:MAX_READ].replace("\r\n", "\n")))
    for exhibit in exhibits[:_MOST_EXHIBITS]:
        yield cut(_PADDING.sub(r"\1\1", exhibit.strip()), _LONGEST_EXHIBIT)
    if len(body) > MAX_READ or exhibits[_MOST_EXHIBITS:]:
        yield CUT


def _facts_of_line(line: ChangelogLine) -> Facts:
    return {"changelog": " ".join([f"{line.title}.", *line.further]), "under the heading": line.heading}


def _tags(releases: Iterable[Release], *, with_repository: bool = False) -> str:
    return ", ".join(f"{each.repository} {each.tag}" if with_repository else each.tag for each in releases)
