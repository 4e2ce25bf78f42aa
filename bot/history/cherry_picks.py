"""The names by which a copy of a change, on another branch, is tied to its original.

A name is a commit's id, `#` and a pull request's number, or a checksum of a title.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bot.domain.change import Change
from bot.history.commit_messages import read_message
from bot.text.lexicon import may_mention
from bot.text.titles import read_title, spelling

_SHA_LENGTH = 40
_PICKED = re.compile(r"(?i)(?:cherry.picked from|back-?port(?: of|ed from)) (?:commit )?([0-9a-f]{40})\b")
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40})")
_NUMBER_IN_SUBJECT = re.compile(
    r"(?:\((?:#|GH-)(?=\d{1,9}\))|PR #(?=\d{1,9}/\w{7,40} backport)|^Merge pull request #"
    r"|(?i:back-?port|cherry.pick)\w{0,3}[ -](?:of[ -]|from )?(?:PR )?#)(\d{1,9})"
)
_NUMBER_IN_BODY = re.compile(
    r"(?im)^(?:(?:(?:this is an? )?(?:automat\w+ |manual )?(?:back-?port|cherry.pick)\w{0,3}:? (?:of |from )?"
    r"(?:PR |pull request )?|PR-URL: )(?:#|https://\S{1,200}/pull/)(\d{1,9})\b|\* .{1,300}\(#(\d{1,9})\)\r?$)"
)
_REVERTED_IN_A_BATCH = re.compile(r'(?m)^\* Revert ".{1,300}\(#(\d{1,9})\)"')
_AROUND_A_COPIED_TITLE = re.compile(
    r"(?i)^\W?back-?port\W?(?: of:?)? | into \S*(?:release|stable|\d)\S*"
    r"| \((?:main|master|v?\d+\.[\dx.]+|(?:#|GH-)\d+|(?:release|backport|cherry.pick)[^()]{0,60})\)"
)
_FEWEST_WORDS_IN_A_DISTINCT_TITLE = 4
_DOUBTFUL = "?"
"""Before the title of a commit that names a number, which is the better evidence."""
UNDOES = "-"
"""Before the id of a commit that this one reverts."""
BATCH = "*"
"""Stands among the names of a commit that squashes several, and so may hold more than it names."""


def names_of(change: Change) -> Iterator[str]:
    yield from (change.sha, *(commit.sha for commit in change.branch_commits))
    yield f"#{change.number}"
    yield from title_name(change.title)


def names_of_original(message: str) -> list[str]:
    """Of the change that a commit with this message would be a copy of."""
    subject, _, body = message.partition("\n")
    if re.match(r"(?i)(?:\[[^\]]{0,40}\] )?revert", subject):
        return [UNDOES + sha for sha in _REVERTED.findall(body)]
    may_name = may_mention(body, "backport", "back-port", "cherry", "pr-url", "(#")
    in_body = ["".join(found) for found in _NUMBER_IN_BODY.findall(body)] if may_name else []
    taken_back = _REVERTED_IN_A_BATCH.findall(body) if in_body else []
    numbers = [f"#{each}" for each in (*_NUMBER_IN_SUBJECT.findall(subject), *in_body) if each not in taken_back]
    title = read_message(message).title if subject.startswith("Merge") else subject
    titles = [_DOUBTFUL + name if numbers else name for name in title_name(title)]
    is_batch = in_body and _squashed(body) > 1 and len(_NUMBER_IN_SUBJECT.findall(subject)) < 2
    return [*picked_from(message), *numbers, *titles, *([BATCH] if is_batch else [])]


def picked_from(message: str) -> list[str]:
    return _PICKED.findall(message) if may_mention(message, "picked from", "port of", "ported from") else []


def wholly_picked_from(body: str) -> list[str]:
    """A squash is no copy just because one of its commits was picked from elsewhere."""
    picked = picked_from(body)
    return picked if picked and len(picked) >= _squashed(f"\n{body}") else []


def _squashed(body: str) -> int:
    """How many commits GitHub has listed in it."""
    return body.count("\n\n* ") + body.startswith("\n* ")


def with_doubtful(names: Iterable[str]) -> set[str]:
    """For comparing copies with each other, where either may have lost its number."""
    return {name.removeprefix(_DOUBTFUL) for name in names if name != BATCH}


def is_commit(name: str) -> bool:
    return len(name) == _SHA_LENGTH


def is_title(name: str) -> bool:
    return not (is_commit(name) or name.startswith(("#", UNDOES)))


@lru_cache(1 << 12)
def title_name(title: str) -> tuple[str, ...]:
    """A checksum, so that the names can be stored without anybody's words."""
    text = read_title(_AROUND_A_COPIED_TITLE.sub("", title[:500]).strip()).text
    is_distinct = len(text.split()) >= _FEWEST_WORDS_IN_A_DISTINCT_TITLE
    return (hashlib.sha256(spelling(text).encode()).hexdigest()[:16],) if is_distinct else ()
