"""A landing as a change, by what its commits say. GitHub's record of a pull request takes the place of that."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf

from bot.domain.change import BranchCommit, Change, FileChange
from bot.groups import grouped
from bot.history.aliases import Who, others, writers
from bot.history.commit_messages import (
    Message,
    closed_issues,
    message_in_batch,
    read_message,
    subtree_folder,
    title_of_merge,
)
from bot.history.commits import Commit, Landing, clean_name, moment
from bot.history.identities import Identity
from bot.history.landings import FURTHEST_STACKED

_log = logging.getLogger(__name__)
# Beyond this a branch is another line of history, not one piece of work whose authors and trailers apply.
_LONGEST_BRANCH = 250
_NUMBERING_RESTARTED_AFTER = 90 * 86_400
_SAME_PUSH = 600


def described_by(landing: Landing) -> list[Commit]:
    """The commits whose whole messages `read_change` needs."""
    return [landing.octopus or landing.commit, *(landing.work if len(landing.merged) <= _LONGEST_BRANCH else ())]


def read_change(landing: Landing, texts: Mapping[str, str], repository: str, who: Who) -> tuple[Change, Message]:
    """Without its files, and under the number that its message claims."""
    (text, *branch_texts), problem = (texts[commit.sha] for commit in described_by(landing)), None
    try:
        text = message_in_batch(text, landing.number) if landing.octopus else text
        message, on_branch = read_message(text, repository), [read_message(each) for each in branch_texts]
    except Exception as error:
        _log.warning("commit %s of %s cannot be read, and is listed plainly", landing.commit.sha, repository)
        text, message, on_branch, problem = "", Message(landing.commit.subject), [], type(error).__name__
    wrote, work = writers(landing, message, who), landing.work
    author = next(iter(wrote), None)
    title = title_of_merge(message, [each.title for each in on_branch])
    if landing.imported and (subtree_folder(message.title) or not (message.titled or on_branch)):
        title = f"Import {landing.imported.removesuffix('/')}"
    everything = "\n\n".join([text, *(f"{each.title}\n{each.body}" for each in on_branch)])
    coauthors = [who(identity_of(*pair)) for each in (message, *on_branch) for pair in each.coauthors]
    reviewers = [who(identity_of(*pair)) for each in (message, *on_branch) for pair in each.reviewers]
    change = Change(
        repository=repository,
        number=message.number,
        sha=landing.commit.sha,
        title=title,
        author=author,
        landed_at=moment(landing.time),
        body=_body(message, on_branch, title),
        coauthors=others([*(wrote if on_branch else ()), *coauthors], author),
        reviewers=others(reviewers, author),
        closes=closed_issues(everything, repository) if landing.branch is None else (),
        commits=max(len(work), 1),
        branch_commits=tuple(BranchCommit(each.sha, each.subject) for each in work[:_LONGEST_BRANCH]),
        branch=landing.branch,
        advisory_merge=message.advisory_merge,
        part_of=landing.part_of,
        imported=landing.imported,
        problem=problem,
    )
    return change, message


def summed(diffs: Iterable[Iterable[FileChange]]) -> tuple[FileChange, ...]:
    """The files of several commits, as one change's."""
    files: dict[str, FileChange] = {}
    for file in (file for diff in diffs for file in diff):
        known = files.get(file.path)
        files[file.path] = (
            FileChange(file.path, known.added + file.added, known.deleted + file.deleted) if known else file
        )
    return tuple(files.values())


def _body(message: Message, on_branch: Sequence[Message], title: str) -> str:
    """A merge rarely holds the description, so the commit that shares its title supplies one."""
    described = [each for each in on_branch if each.title == title or len(on_branch) == 1]
    extra = described[0].body if described and not re.search(r"(?m)^(?![\w-]+: )\S", message.body) else ""
    return f"{extra}\n\n{message.body}".strip()


def identity_of(name: str, email: str) -> Identity:
    return Identity(clean_name(name), clean_name(email))


def misnumbered(landings: Iterable[Landing]) -> set[str]:
    """Commits whose `(#12)` is another commit's: a reland, a copy, an upstream's, or from before the project moved."""
    owners: dict[int, Landing] = {}
    wrong, last = set(), inf
    for landing in landings:
        if (number := landing.number) is None:
            continue
        if number > last + FURTHEST_STACKED and landing.via.subject.startswith("Merge remote-tracking"):
            wrong.add(landing.commit.sha)
            continue
        last = number
        if (owner := owners.setdefault(number, landing)) is landing:
            continue
        gap = landing.time - owner.time
        if landing.branch is None and (owner.branch or _is_reused(owner, landing, gap)):
            owners[number], landing = landing, owner
        elif gap <= _SAME_PUSH and landing.branch == owner.branch:
            continue
        wrong.add(landing.commit.sha)
    return wrong


def one_per_pull_request(changes: Iterable[Change]) -> list[Change]:
    """Joins the commits of a rebased pull request, where each of them names it."""
    joined: dict[str, Change] = {}
    for change in changes:
        earlier = joined.get(change.id)
        if earlier is None:
            joined[change.id] = change
        elif earlier.branch == change.branch and (change.landed_at - earlier.landed_at).total_seconds() <= _SAME_PUSH:
            joined[change.id] = _together(earlier, change)
        else:
            joined[change.sha] = replace(change, number=None)
    return list(joined.values())


def _is_reused(earlier: Landing, later: Landing, gap: int) -> bool:
    title = read_message(earlier.commit.subject).title
    return gap > _NUMBERING_RESTARTED_AFTER and (title not in later.commit.subject or not title)


def _together(first: Change, second: Change) -> Change:
    commits = first.branch_commits or (BranchCommit(first.sha, first.title),)
    return replace(
        first,
        sha=second.sha,
        landed_at=second.landed_at,
        files=summed([first.files, second.files]),
        coauthors=others([*first.coauthors, second.author, *second.coauthors], first.author),
        reviewers=tuple(dict.fromkeys(first.reviewers + second.reviewers)),
        closes=tuple(dict.fromkeys(first.closes + second.closes)),
        commits=first.commits + second.commits,
        branch_commits=(*commits, BranchCommit(second.sha, second.title)),
    )


def without_parts(changes: Sequence[Change]) -> list[Change]:
    """Leaves each change only its own lines, commits and co-authors, so that none counts twice."""
    parts = grouped((each.part_of, each) for each in changes if each.part_of)
    return [
        _own_work(change, parts[change.number]) if change.number and change.number in parts else change
        for change in changes
    ]


def _own_work(host: Change, parts: Sequence[Change]) -> Change:
    theirs = {file.path: file for file in summed(part.files for part in parts)}
    files = []
    for file in host.files:
        taken = theirs.get(file.path) or FileChange(file.path, 0, 0)
        left = FileChange(file.path, max(file.added - taken.added, 0), max(file.deleted - taken.deleted, 0))
        if left.added or left.deleted or file.path not in theirs:
            files.append(left)
    shas = {part.sha for part in parts} | {commit.sha for part in parts for commit in part.branch_commits}
    commits = tuple(commit for commit in host.branch_commits if commit.sha not in shas)
    authors = {part.author for part in parts}
    return replace(
        host,
        files=tuple(files),
        commits=max(host.commits - len(host.branch_commits) + len(commits), 1),
        branch_commits=commits,
        coauthors=tuple(person for person in host.coauthors if person not in authors),
    )
