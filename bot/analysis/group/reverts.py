"""Which changes undo, restore or copy which."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import cached_property, lru_cache

from bot.domain.change import Change
from bot.domain.facts import Footprint, RevertClaim
from bot.groups import grouped
from bot.history.cherry_picks import is_title, names_of, names_of_original, title_name
from bot.text.lexicon import may_mention
from bot.text.titles import MAX_READ, read_title, spelling

_MENTION = re.compile(
    r"revert|roll(?:s|ed|ing)?[ -]?back|back(?:s|ed|ing)?[ -]?out|re-?land|re-?appl[yi]|roll[ -]?forward", re.I
)
_STATEMENT = re.compile(r"^[ *>-]{0,20}(?:this )?reverts\b(?: commits?| pr| pull request)? *(.{0,1000})", re.I | re.M)
_UNDO = re.compile(
    r"(?:revert(?:s|ed|ing)?|roll(?:ed|ing)?[ -]?back(?= of\b| [\"#])|back(?:ed)?[ -]?out)(?![\w-])(?: of)?[:\s]*", re.I
)
_REDO = re.compile(r"(?:re-?land(?:s|ed)?|re-?appl(?:y|ied)|roll[ -]?forward)(?![\w-])(?: of)?[:\s]*", re.I)
_QUOTED = re.compile(r"[\"“](.+(?=[\"”])|.+…)")
_SHA = re.compile(r"(?<![\w/])[0-9a-f]{7,40}\b")
_NUMBER = re.compile(r"([\w.-]{1,40}/[\w.-]{1,100})?#(\d{1,9})\b")
_BARE_ID = re.compile(rf"(?:{_SHA.pattern}|{_NUMBER.pattern})[.\s]*")
_PARTIAL = re.compile(r"\bpartial(?:ly)? revert|\brevert\w* (?:a )?(?:parts?|some|most|half) of|\(partial", re.I)
_SHORTEST_CUT_TITLE = 20
_FEWEST_QUOTED_WORDS = 3
_FEWEST_MIRRORED = 10
_SHARE_TAKEN_OUT = 0.7
_FILES_READ = 100
LOOK_BACK = 100
_RECURRING_TITLE_REACH = timedelta(days=7)
_CAME_BACK = re.compile(
    r"^\W{0,2}(?:This is an? (?:automatic )?)?backport of (?:PR |pull request )?#(\d{1,9})", re.I | re.M
)


def may_revert(title: str, body: str) -> bool:
    """Whether a change could undo or restore another. Cheap, and errs towards yes."""
    is_mentioned = may_mention(title, "revert", "roll", "back", "land", "appl") and _MENTION.search(title)
    return bool(is_mentioned or ("reverts" in body.lower() and _STATEMENT.search(body)))


def quoted_title(title: str) -> str | None:
    """The title that a revert or a reland quotes, through any nesting."""
    found = None
    while (rest := _after(_UNDO, title) or _after(_REDO, title)) and (match := _QUOTED.match(rest)):
        found = title = match[1]
    return found


def says_revert(title: str) -> bool:
    return _after(_UNDO, title) is not None or "revert" in read_title(title).declared


def says_restore(title: str) -> bool:
    """Whether it is a reland, or a revert of a revert that quotes its target."""
    if _after(_REDO, title) is not None or {"reland", "reapply"} & {*read_title(title).declared}:
        return True
    quoted = _QUOTED.match(_after(_UNDO, title) or "")
    return bool(quoted and says_revert(quoted[1]) and quoted_title(quoted[1]) and not says_restore(quoted[1]))


class Reverts:
    """The chains in one repository's changes, which are given oldest first."""

    def __init__(self, changes: Sequence[Change], footprint_of: Callable[[Change], Footprint]) -> None:
        claims = ((each, each.facts.revert if each.facts else revert_claim(each)) for each in changes)
        self.claims = {change: claim for change, claim in claims if claim}
        self.undoes: dict[Change, tuple[Change, ...]] = {}
        """A revert, with the original changes that it took out."""
        self.restores: dict[Change, Change] = {}
        """A reland, with the original change that it brought back."""
        self.events: defaultdict[Change, list[Change]] = defaultdict(list)
        """An original change, with its reverts and relands in order."""
        self._changes, self._footprint_of = changes if self.claims else (), footprint_of
        self._position = {change: index for index, change in enumerate(self._changes)}
        self._numbers = {change.number: change for change in self._changes}
        self._parts = grouped((change.part_of, change) for change in self._changes if change.part_of)
        self._titles = grouped((_comparable(each.title)[:_SHORTEST_CUT_TITLE], each) for each in self._changes)
        # Undoing one of a branch's several commits leaves the rest of the work in place.
        lone = [(each.branch_commits[0].sha, each) for each in self._changes if len(each.branch_commits) == 1]
        shas = [*((each.sha, each) for each in self._changes), *lone]
        self._shas = grouped((sha[:7], (sha, change)) for sha, change in shas)
        for change, claim in self.claims.items():
            self._follow(change, [] if claim.is_partial else self._targets(change, claim))

    def standing(self, change: Change) -> Change | None:
        """The revert that keeps this change, or what it restored, out of the branch."""
        events = self.events.get(self.restores.get(change, change))
        return events[-1] if events and events[-1] in self.undoes else None

    def _follow(self, change: Change, targets: list[Change]) -> None:
        undone_reverts = [target for target in targets if target in self.undoes]
        originals = [self.restores.get(target, target) for target in targets if target not in self.undoes]
        if undone_reverts or says_restore(change.title):
            candidates = [original for revert in undone_reverts for original in self.undoes[revert]] + originals
            originals = [original for original in dict.fromkeys(candidates) if self.standing(original)]
            if originals:
                self.restores[change] = originals[0]
        elif originals:
            self.undoes[change] = tuple(originals)
        for original in originals:
            self.events[original].append(change)

    def _targets(self, change: Change, claim: RevertClaim) -> list[Change]:
        rest, stated = _after_the_verb(change.title), claim.stated
        numbers = set(_own_numbers(change, stated))
        titled = self._titled(change, rest, is_named=bool(stated))
        abridged = () if stated else self._abridged(change, rest)
        guesses = titled, self._named(change, [rest]), self._mirrored(change, claim, rest), abridged
        # The pull request that it names may not be among these changes. No other one is meant then.
        allowed = ((each for each in guess if not (numbers and each.number)) for guess in guesses)
        for found in (self._named(change, stated), *allowed):
            if earlier := [target for target in dict.fromkeys(found) if self._precedes(target, change)]:
                return [*earlier, *(part for target in earlier for part in self._parts.get(target.number or 0, ()))]
        return []

    def _precedes(self, target: Change, change: Change) -> bool:
        return self._position[target] < self._position[change] and target.branch == change.branch

    def _mirrored(self, change: Change, claim: RevertClaim, rest: str) -> Iterator[Change]:
        """For a revert in its author's own words: it deletes a change's lines, and mirrors or names that change."""
        at, deleted = self._position[change], dict(claim.deleted)
        named = set(re.findall(r"\w{4,}", rest.partition(",")[0].lower()))
        for target in reversed(self._changes[max(0, at - LOOK_BACK) : at] if deleted else ()):
            if not (target.facts or any(deleted.get(file.path) for file in target.files)):
                continue
            own, other = self._footprint_of(change), self._footprint_of(target)
            added = sum(count for _, count in other.main_files)
            taken = sum(min(count, deleted.get(path, 0)) for path, count in other.main_files)
            is_mirror = (own.additions, own.deletions) == (other.deletions, other.additions)
            is_named = bool(named) and named <= set(re.findall(r"\w+", target.title.lower()))
            if added >= _FEWEST_MIRRORED and taken >= _SHARE_TAKEN_OUT * added and (is_mirror or is_named):
                yield target
                return

    def _abridged(self, change: Change, rest: str) -> Iterator[Change]:
        """A quotation from memory may drop a word. It counts if no other recent title has all the rest."""
        quoted, at = _QUOTED.match(rest), self._position[change]
        if quoted and len(words := set(quoted[1].lower().split())) >= _FEWEST_QUOTED_WORDS:
            titles = ((each, set(each.title.lower().split())) for each in self._changes[max(0, at - LOOK_BACK) : at])
            found = [each for each, own in titles if words < own and len(own - words) == 1 and each not in self.claims]
            yield from () if found[1:] else found

    def _named(self, change: Change, texts: Sequence[str]) -> Iterator[Change]:
        for text in texts:
            for sha in _SHA.findall(text):
                yield from (target for whole, target in self._shas.get(sha[:7], ()) if whole.startswith(sha))
        yield from (self._numbers[number] for number in _own_numbers(change, texts) if number in self._numbers)

    def _titled(self, change: Change, rest: str, *, is_named: bool) -> Iterator[Change]:
        quoted = _QUOTED.match(rest)
        text = quoted[1] if quoted else rest
        wanted = _comparable(text)
        is_cut = text.endswith(("…", "..."))
        number = re.search(r"\(#(\d{1,9})\)$", text)
        matches = [
            target
            for target in self._titles.get(wanted[:_SHORTEST_CUT_TITLE], ())
            if wanted and self._precedes(target, change)
            if (_comparable(target.title).startswith(wanted) if is_cut else _comparable(target.title) == wanted)
            if not number or target.number in (None, int(number[1]))
        ]
        if not matches:
            return
        latest = matches[-1]
        # Of a title that recurs, the latest here need not be the latest that landed: later months are not all read.
        recurs = not number and (len(matches) > 1 or bool(latest.author and latest.author.bot))
        if not (recurs and (is_named or change.landed_at - latest.landed_at > _RECURRING_TITLE_REACH)):
            yield latest


def _own_numbers(change: Change, texts: Sequence[str]) -> Iterator[int]:
    for text in texts:
        for repository, number in _NUMBER.findall(text):
            if repository.lower() in ("", change.repository.lower()):
                yield int(number)


def revert_claim(change: Change) -> RevertClaim | None:
    if not may_revert(change.title, change.body):
        return None
    if _after_the_verb(change.title):
        stated = _STATEMENT.findall(change.body)
    else:
        # Under another title only a bare `Reverts <id>` counts. A squashed branch may list one among other work.
        before_commit_list = re.split(r"^\* ", change.body, maxsplit=1, flags=re.M)[0]
        stated = list(filter(_BARE_ID.fullmatch, _STATEMENT.findall(before_commit_list)))
    files = change.files[:_FILES_READ] if says_revert(change.title) else ()
    is_partial = bool(_PARTIAL.search(change.title[:MAX_READ]) or _PARTIAL.search(change.body[:300]))
    return RevertClaim(tuple(stated), is_partial, tuple((file.path, file.deleted) for file in files))


def _after_the_verb(title: str) -> str:
    rest = _after(_UNDO, title) or _after(_REDO, title)
    return rest or (read_title(title).text if says_revert(title) or says_restore(title) else "")


@lru_cache(1 << 12)
def _after(verb: re.Pattern[str], title: str) -> str | None:
    """What follows the verb, which may itself follow tags."""
    match = verb.match(title[:MAX_READ]) or verb.match(read_title(title).rest)
    return match.string[match.end() :] if match else None


@lru_cache(1 << 12)
def _comparable(title: str) -> str:
    return spelling(re.sub(r"\(#\d+\)", "", title[:MAX_READ]))


class Backports:
    """Finds the original of a change that landed on a release branch, or came back from one."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes

    def original(self, change: Change) -> Change | None:
        if change.problem:
            return None
        claims = change.facts.copied_from if change.facts else copy_claims(change)
        named = (self._originals.get(key) for key in (*claims, *(title_name(change.title) if change.branch else ())))
        earlier = (each for each in named if each and (change.branch or each.landed_at <= change.landed_at))
        return next((each for each in earlier if each is not change), None)

    @cached_property
    def _originals(self) -> dict[str, Change]:
        readable = (change for change in self._changes if change.branch is None and not change.problem)
        # Titles are slow to compare, and only a change on another branch is known by one.
        is_branched = any(change.branch for change in self._changes)
        return {key: each for each in readable for key in (names_of(each) if is_branched else [f"#{each.number}"])}


def copy_claims(change: Change) -> tuple[str, ...]:
    """On the default branch, only the statement of a backport that was merged back counts."""
    text = f"{change.title}\n{change.body[:2000]}"
    if change.branch is None:
        return tuple(f"#{number}" for number in _CAME_BACK.findall(text)) if may_mention(text, "backport of") else ()
    return tuple(name for name in names_of_original(text) if not is_title(name))
