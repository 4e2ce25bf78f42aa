"""What a commit message says about its change, and about the branch that it merged."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from bot.domain.change import ClosedIssue
from bot.history.bot_accounts import nature
from bot.text.lexicon import may_mention, stems, wording

_NUMBER = r"(?P<number>[1-9][0-9]{0,8})"
_MERGE_SUBJECTS = [
    re.compile(pattern)
    for pattern in (
        rf"Merge pull request #?{_NUMBER} from (?:(?P<owner>[^/:\s]+)[/:])?(?P<branch>\S+)"
        r"(?: into \S+| +(?P<title>.+))?",
        rf"(?:Auto|Rollup) merge of #{_NUMBER} - (?:(?P<owner>[^:\s]+):)?(?P<branch>[^,\s]+).*",  # homu
        rf"Merge pull request '(?P<title>.*)' \(#{_NUMBER}\) from (?P<branch>\S+) into .*",  # Gitea
        rf"Merge pull request #{_NUMBER} in \S+ from (?P<branch>\S+) to .*",  # Bitbucket Server
        rf"Pull request #{_NUMBER}: (?P<title>.+)",  # Bitbucket Server's squash and newer merge
        rf"Merged in (?P<branch>\S+) \(pull request #{_NUMBER}\)",  # Bitbucket
        rf"Merge (?:pull request |PR )?#{_NUMBER}(?: #[0-9]+)*(?: into \S+|:? (?P<title>.+))?",  # bors and others
        rf"(?P<kind>bug|feature|minor) #{_NUMBER} (?P<title>.+) \([\w .,-]+\)",  # Symfony's, with the authors last
        rf"Merged PR {_NUMBER}: (?P<title>.+)",  # Azure
        r"Merge (?:remote-tracking |remote )?(?:branch(?:es)?|tag|commit) '(?P<branch>[^']+)'.*",
        r"Merge (?:branch |current )?(?P<branch>v?[0-9]+\.[0-9x][\w.]*) into \S+",
        r"(?P<advisory>Merge (?:commit from fork|pull request from GHSA-\S+))",
        r'Merge "(?P<title>.+)"(?: into \S+)?',  # Gerrit
    )
]
_LONGEST_SUBJECT = 1000
_BATCH_ENTRY = re.compile(rf"^(?:[*-] )?(?:#|(?=[0-9]+:)){_NUMBER}:? +(?:- )?", re.MULTILINE)
_BORS_APPROVAL = re.compile(r" r=\S* a=\S+$")
_SQUASHED = re.compile(rf"\(#{_NUMBER}\)\.?$")
_ADDRESS = r"https?://[^/\s]+/(?P<repository>[\w.-]+/[\w.-]+)"
_PULL_REQUEST_LINE = re.compile(
    r"^(?:PR-URL:|Pull[ -]Request(?: resolved)?:|GitHub-Pull-Request:|Imported from GitHub PR|Reviewed-on:"
    rf"|COPYBARA_INTEGRATE_REVIEW=) *(?:https?://[^/\s]+/)?(?P<repository>[\w.-]+/[\w.-]+)(?:/pulls?/|#){_NUMBER}\b",
    re.MULTILINE | re.IGNORECASE,
)
_MERGE_REQUEST_LINE = re.compile(rf"^See merge request [\w./-]*!{_NUMBER}$", re.MULTILINE)
_TRAILER = re.compile(
    r"(?:[\w-]+-(?:by|on|id|revid|url)|Closes|Fixes|Resolves):? *(?:#[0-9]+|\S+/\S+)$|[\w-]+-(?:by|on|id|revid|url): "
    r"|See merge request |[A-Z_]+=|Conflicts:|#\s|r\? ",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r"(?=[cfr])(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    rf"(?:{_ADDRESS}/issues/|(?P<short>[\w.-]+/[\w.-]+)?#|GH-){_NUMBER}\b",
    re.IGNORECASE,
)
_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]*`|>(?<![^\n]>)[^\n]*", re.DOTALL)
_IMPORTED = re.compile(r"^(?:PR #[0-9]+: |Imported from GitHub PR )", re.MULTILINE)
_AI_TOOLS = r"claude|copilot|cursor|codex|chatgpt|gpt|gemini|devin|aider|opencode|windsurf|\bamp\b|\bai\b|\bllm\b"
_HELPER = re.compile(r"^[ \t]*[\w-]+-by:(?P<name>[^<>\n]*)<(?P<email>[^<>\n]*)>", re.IGNORECASE | re.MULTILINE)
_AI_DECLARATION = re.compile(
    rf"^\W{{0,8}}(?:(?:assisted|generated|made|co-developed)[ -](?:by|with):? [^\n]{{0,40}}?(?:{_AI_TOOLS})"
    r"|ai-(?:assisted|generated|assistant|tool)(?:-by)?: *(?!no\b|none\b|false\b|n/a)\w)",
    re.IGNORECASE | re.MULTILINE,
)
_ROUNDS_OFF = re.compile(r"\b(?:tests?|docs?|document\w*|changelog|typos?)\b", re.I)
_AFTERTHOUGHT = wording("afterthought")
_SUBTREE = re.compile(
    r"Add '(?P<added>[^']+)' from commit '\w+'|Merge commit '\w+' as '(?P<merged>[^']+)'"
    r"|Squashed '(?P<squashed>[^']+)' (?:content|changes) from "
)


class Message(Struct, frozen=True):
    title: str
    """Without its pull request's number. A merge's subject stays, unless the message holds a real title."""
    body: str = ""
    number: int | None = None
    merged_branch: str | None = None
    coauthors: tuple[tuple[str, str], ...] = ()
    reviewers: tuple[tuple[str, str], ...] = ()
    merged_owner: str | None = None
    """The account whose fork held the merged branch."""
    merge_request: int | None = None
    """GitLab's number, which means nothing in a mirror on GitHub."""
    titled: bool = True
    """False when `title` only says that something was merged."""
    advisory_merge: bool = False


def read_message(message: str, repository: str | None = None) -> Message:
    """With `repository`, a trailer that names one of its pull requests gives the number too."""
    subject, _, body = message.replace("\r\n", "\n").strip().partition("\n")
    subject, body = subject.strip(), body.strip()
    merge = merge_subject(subject)
    title, rest = _merge_title(merge, body) if merge else (subject, body)
    title = f"{merge['kind']}: {title}" if "kind" in merge else title
    number = subject_number(subject) or _number_in_trailer(body, repository)
    merge_request = "See merge request " in body and _MERGE_REQUEST_LINE.search(body)
    return Message(
        title=_without_number(title or subject, number),
        body=rest,
        number=number,
        merged_branch=merge.get("branch"),
        coauthors=people_in("co-authored-by", body),
        reviewers=people_in("reviewed-by", body),
        merged_owner=merge.get("owner"),
        merge_request=int(merge_request["number"]) if merge_request else None,
        titled=bool(title) or not merge,
        advisory_merge="advisory" in merge,
    )


@lru_cache(maxsize=256)
def merge_subject(subject: str) -> Mapping[str, str]:
    """Of `number`, `owner`, `branch`, `kind`, `title` and `advisory`, those that a merge's first line gives."""
    if subject.startswith(("Merge", "Auto merge", "Rollup merge", "Pull request #", "bug #", "feature #", "minor #")):
        for pattern in _MERGE_SUBJECTS:
            if match := pattern.fullmatch(subject[:_LONGEST_SUBJECT]):
                return {name: value for name, value in match.groupdict().items() if value}
    return {}


def subject_number(subject: str) -> int | None:
    """The pull request that a merge's or a squash's first line names."""
    if number := merge_subject(subject).get("number"):
        return int(number)
    squashed = "(#" in subject and _SQUASHED.search(subject)
    return int(squashed["number"]) if squashed else None


def title_of_merge(read: Message, branch_commit_titles: Sequence[str]) -> str:
    """The message's own title, else the branch's commit that best fits its name. Give titles oldest first."""
    if read.titled:
        return read.title
    titles = [title for title in branch_commit_titles if title.strip() and not merge_subject(title)]
    telling = [title for title in titles if not _AFTERTHOUGHT.match(title)]
    unsaid = "Security fix" if read.advisory_merge else (read.number and read.merged_branch) or read.title
    named = stems(read.merged_branch or "")
    # A branch builds up to the commit that it is named for, which only its tests and documentation follow.
    fitting = [title for title in reversed(telling) if named & stems(title) and not _ROUNDS_OFF.search(title)]
    return max(fitting or telling or titles, key=lambda title: len(named & stems(title)), default=unsaid)


def batch_numbers(subject: str) -> list[int]:
    """The pull requests of `Merge #80 #81 #82`, in the order of the merge's parents."""
    return [int(number) for number in re.findall(rf"#{_NUMBER}\b", subject)]


def message_in_batch(message: str, number: int | None) -> str:
    """What a merge of this one branch alone would have said."""
    subject, _, body = message.partition("\n")
    if number is None:
        return "Merge branch 'topic'"
    parts = _BATCH_ENTRY.split(body)[1:]
    entries = {int(named): text for named, text in zip(parts[::2], parts[1::2], strict=True)}
    titles = [line.lstrip("*- ") for line in body.splitlines() if line.strip() and not _TRAILER.match(line)]
    if number not in entries and len(titles) == len(numbers := batch_numbers(subject)):
        entries = dict(zip(numbers, titles, strict=True))
    title, _, rest = entries.get(number, "").partition("\n")
    # The trailers at the end name the authors of the whole batch.
    own = [line for line in rest.splitlines() if not _TRAILER.match(line)]
    return "\n".join([f"Merge #{number}\n", _BORS_APPROVAL.sub("", title), *own])


def closed_issues(text: str, repository: str) -> tuple[ClosedIssue, ...]:
    """The issues that GitHub's closing keywords name. In a change imported from elsewhere, `#12` is not ours."""
    if not (may_mention(text, "close", "fix", "resolve") and may_mention(text, "#", "/issues/", "gh-")):
        return ()
    default = None if _IMPORTED.search(text) else repository
    found: dict[ClosedIssue, None] = {}
    for match in _CLOSING.finditer(_NOT_PROSE.sub("\n", text)):
        if name := match["repository"] or match["short"] or default:
            name = repository if name.lower() == repository.lower() else name
            found[ClosedIssue(name, int(match["number"]))] = None
    return tuple(found)


def declares_ai(text: str) -> bool:
    """Whether a trailer or a tool's own signature says that AI helped."""
    if not (may_mention(text, "assisted", "generated", "made", "co-developed", "ai-") and _AI_DECLARATION.search(text)):
        return False
    return bool(_AI_DECLARATION.search(_HELPER.sub(_unless_person, _NOT_PROSE.sub("\n", text))))


def _unless_person(trailer: re.Match[str]) -> str:
    """Claude and Devin are people's names too."""
    return "" if nature(None, trailer["name"].strip(), (trailer["email"],)) == "person" else trailer[0]


def _merge_title(merge: Mapping[str, str], body: str) -> tuple[str | None, str]:
    """Forges put the pull request's title on the first line of a merge's body."""
    if merge.get("title"):
        return merge["title"], re.sub(r"\AMerge in \S+ from \S+ to \S+\s*", "", body)
    first, _, rest = body.partition("\n")
    if merge.get("advisory"):  # it lists its commits
        first = "" if rest[:1].islower() else first.removeprefix("* ")  # a wrapped paragraph is no title
    if not first or _TRAILER.match(first) or (first.startswith("* ") and not merge.get("number")):
        return None, body
    bors = re.fullmatch(r"[0-9]+: (.+) r=\S* a=\S+", first)
    return bors[1] if bors else first.strip(), rest.strip()


def _without_number(title: str, number: int | None) -> str:
    squashed = _SQUASHED.search(title)
    return (title[: squashed.start()].strip() if squashed and int(squashed["number"]) == number else "") or title


def _number_in_trailer(body: str, repository: str | None) -> int | None:
    for match in _PULL_REQUEST_LINE.finditer(body) if repository and may_mention(body, "/pull", "#") else ():
        if match["repository"].lower() == (repository or "").lower():
            return int(match["number"])
    return None


def people_in(trailer: str, body: str) -> tuple[tuple[str, str], ...]:
    """Anywhere in the body: a squash leaves each commit's trailers in the middle."""
    if not may_mention(body, trailer):
        return ()
    lines = re.findall(rf"(?i)\n[ \t]*{trailer}:([^<>\n]*)<([^<>\n]*)>", f"\n{body}")
    return tuple(dict.fromkeys((name.strip().strip('"'), email.strip()) for name, email in lines))


def subtree_folder(subject: str) -> str | None:
    """The folder that `git subtree` filled, ending in a slash."""
    match = _SUBTREE.match(subject)
    return match and (match["added"] or match["merged"] or match["squashed"]).rstrip("/") + "/"
