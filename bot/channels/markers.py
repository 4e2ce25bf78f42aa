"""The hidden line by which we know our own posts and replies, and whether someone has edited them."""

import hashlib
import re
from collections.abc import Callable, Collection
from typing import Literal

Tag = Literal["whole", "writer", "interim"]
"""A post is `whole` if it hides no change, and `interim` while the editor has still to write it. A reply has `writer`
if it answers someone with write access."""
ROOM = 200
"""Characters to leave free in a body."""
_LONGEST_BODY = 65_536
_START = "<!-- digestbot:1 "
_MARKER = re.compile(r"<!-- digestbot:1 (\S+) ([0-9a-f]{12}) -->")
_SOURCES = re.compile(r"<!-- digestbot:sources ((?:[0-9]{1,19},)*[0-9]{1,19})((?: \w+){0,9}) -->\s*\Z")
_SENT_TO = re.compile(r"\n<!-- digestbot:sent ([\w,]+) -->")


def mark(text: str, key: str, sources: Collection[int] = (), *tags: Tag | None) -> str:
    """Where it fits, a line above the marker keeps the tags and the ids of the repositories that the text draws on."""
    marker = f"{_START}{key} {checksum(text)} -->"
    facts = " ".join([",".join(map(str, sorted(sources))), *filter(None, tags)])
    longer = f"{text.strip()}\n\n<!-- digestbot:sources {facts} -->\n{marker}"
    fits = len(longer.encode("utf-16-le", "surrogatepass")) // 2 <= _LONGEST_BODY
    return longer if sources and fits else f"{text.strip()}\n\n{marker}"


def key_of(body: str) -> str | None:
    # Ours is the last: a title in a code span may look like one.
    markers = _MARKER.findall(body)
    return markers[-1][0] if markers else None


def sources_of(body: str) -> set[int]:
    line = _SOURCES.search(body.rpartition(_START)[0])
    return set(map(int, line[1].split(","))) if line else set()


def has_tag(body: str, tag: Tag) -> bool:
    line = _SOURCES.search(body.rpartition(_START)[0])
    return bool(line and tag in line[2].split())


def unmarked(body: str) -> str:
    return _SOURCES.sub("", body.rpartition(_START)[0]).strip()


def reworded(body: str, reword: Callable[[str], str]) -> str:
    """It counts as edited by hand only if it did before."""
    text = unmarked(body)
    before, _, rest = body.partition(text) if text else (body, "", "")
    new = reword(text)
    return before + new + (rest.replace(checksum(text), checksum(new), 1) if is_untouched(body) else rest)


def continuation_key(post_key: str, number: int) -> str:
    """Of a comment in which the post's lists go on. The first has number 1."""
    return f"{post_key}+{number}"


def continuation_number(body: str, post_key: str) -> int | None:
    number = re.fullmatch(rf"{re.escape(post_key)}\+([0-9]{{1,3}})", key_of(body) or "")
    return int(number[1]) if number else None


def checksum_in(body: str) -> str | None:
    """Of the text as we wrote it."""
    markers = _MARKER.findall(body)
    return markers[-1][1] if markers else None


def is_untouched(body: str) -> bool:
    _, start, rest = with_sent_to(body, ()).rpartition(_START)
    marker = _MARKER.fullmatch(start + rest)
    return marker is not None and marker[2] == checksum(unmarked(body))


def sent_to(body: str) -> set[str]:
    """The channels that `digestbot post` has sent it to, from a line below the marker."""
    line = _SENT_TO.search(body.rpartition(_START)[2])
    return set(line[1].split(",")) if line else set()


def with_sent_to(body: str, channels: Collection[str]) -> str:
    text, start, rest = body.rpartition(_START)
    line = f"\n<!-- digestbot:sent {','.join(sorted(channels))} -->" if channels else ""
    return f"{text}{start}{_SENT_TO.sub('', rest).rstrip()}{line}"


def checksum(text: str) -> str:
    """Blind to line endings and outer space, which GitHub's editor changes by itself."""
    return hashlib.sha256(text.replace("\r\n", "\n").strip().encode()).hexdigest()[:12]
