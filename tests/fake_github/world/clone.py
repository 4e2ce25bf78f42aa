"""Turns a git clone into the history that GitHub would show for it."""

import re
from collections import Counter
from dataclasses import replace

from tests.fake_github.world.clone_people import create_accounts
from tests.fake_github.world.clone_reader import Clone
from tests.fake_github.world.commits import Commit, digest
from tests.fake_github.world.posts import Post
from tests.fake_github.world.pulls import PullRequest, Release

SQUASHED = re.compile(r"(.+?)\s*\(#(\d+)\)")
MERGED = re.compile(r"Merge pull request #(\d+) from [^/:\s]+[/:]?(\S*).*")
BRANCH_MERGED = re.compile(r"Merge (?:remote-tracking )?branch '(?:origin/)?([^':]+)'")
TRAILER = re.compile(r"[\w]+(-\w+)+: .*")
CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#|\S+/issues/)(\d+)", re.IGNORECASE)
VERSION = re.compile(r"([\w-]+[-/])?v?\d+\.\d.*")


def load_clone(repo, path, since, until):
    repo.clone = clone = Clone(path)
    repo.default_branch, entries = clone.default_branch(), list(clone.log())
    mainline = _mainline(entries, until)
    commits = _commits(repo, entries)
    landings = [each for each in _landings(commits, mainline, set()) if not since or each[0].committed_at >= since]
    kept = {commit.sha: commit for tip, side in landings for commit in (*side, tip)}
    for commit in kept.values():
        commit.parents = tuple(parent for parent in commit.parents if parent.sha in kept)
    coauthors = (who for commit in kept.values() for who in commit.authors[1:])
    create_accounts(repo.github, [entry for entry in entries if entry.sha in kept], coauthors)
    repo.commits.update(kept)
    clone.expect([tip.sha for tip, _ in landings])
    # A number seen twice was first used in another repository, whose commits have no pull request here.
    for tip, side in reversed(landings):
        _add_pull(repo, tip, side, repo.default_branch)
        if side and not tip.pull and (branch := BRANCH_MERGED.match(tip.message)):
            _add_pulls_into(repo, branch[1], tip, set(side))
    for pull in repo.pulls.values():
        pull.closes = tuple(_closed_issues(repo, pull))
    if landings:
        _finish(repo, landings[0][0], landings[-1][0])


def _mainline(entries, until):
    by_sha, line = {entry.sha: entry for entry in entries}, []
    entry = entries[-1]
    while entry:
        if line or not until or entry.committed_at < until:
            line.append(entry.sha)
        entry = by_sha.get(entry.parents[0]) if entry.parents else None
    return line[::-1]


def _commits(repo, entries):
    commits = {}
    for order, entry in enumerate(entries):
        parents = tuple(commits[sha] for sha in entry.parents if sha in commits)
        facts = (entry.sha, entry.message, entry.author, entry.authored_at, entry.committed_at, parents)
        commits[entry.sha] = Commit(repo, *facts, clone_sha=entry.sha, order=order)
    return commits


def _landings(commits, mainline, seen):
    """Each first-parent commit, with the other commits that it brought in, oldest first."""
    for tip in map(commits.get, mainline):
        brought = tip.ancestry(seen)
        seen.update(brought)
        yield tip, sorted((commit for commit in brought if commit is not tip), key=lambda commit: commit.order)


def _add_pulls_into(repo, branch, merge, brought):
    """A merge of a branch such as `stable` brings in the pull requests that were merged there."""
    line, tip = [], merge.parents[-1]
    while tip in brought:
        line.append(tip.sha)
        tip = next(iter(tip.parents), None)
    outside = {parent for commit in brought for parent in commit.parents} - brought
    for tip, side in _landings(repo.commits, line[::-1], outside):
        _add_pull(repo, tip, side, branch)


def _add_pull(repo, tip, side, base):
    subject, _, body = tip.message.partition("\n")
    merged, squashed = MERGED.fullmatch(subject), SQUASHED.fullmatch(subject.strip())
    if merged and side:
        number, head, (title, body) = int(merged[1]), merged[2], _describe_merge(body, side)
    elif squashed:
        title, number, head = squashed[1], int(squashed[2]), "topic"
    else:
        return
    if number in repo.pulls or not 0 < number < 2**30:
        return
    branch = tuple(side) or (replace(tip, sha=digest(tip.sha), message=f"{title}\n{body}"),)
    own = [commit for commit in branch if len(commit.parents) < 2] or branch
    author = Counter(repo.github.owner_of(commit.author.email) for commit in own).most_common(1)[0][0]
    at, merger = tip.committed_at, repo.github.owner_of(tip.author.email)
    times = {"created_at": min(branch[0].authored_at, at), "updated_at": at, "merged_at": at}
    places = {"base": base, "head": head, "commits": branch, "merge_commit": tip}
    pull = PullRequest(repo, number, title[:256], body.strip() or None, author, merged_by=merger, **times, **places)
    for commit in (*side, tip):
        commit.pull = pull


def _closed_issues(repo, pull):
    """A clone knows no issue's title."""
    for match in CLOSES.finditer(pull.body or ""):
        elsewhere = "/issues/" in match[0] and f"/{repo.full_name}/".lower() not in match[0].lower()
        if not elsewhere and (number := int(match[1])) not in repo.pulls and number < 2**30:
            issue = repo.numbered.get(number) or Post(repo, repo.github.admin, "", "", number=number)
            issue.closed_at = pull.merged_at
            yield issue


def _describe_merge(body, side):
    """GitHub's merge button repeats the title; a merge bot may not, and then the first commit gives it."""
    said = "\n".join(line for line in body.splitlines() if not TRAILER.fullmatch(line)).strip()
    title, _, rest = (said or side[0].message or "Merge").partition("\n")
    # GitHub fills a new pull request's description from the commit that gives its title.
    described = (commit.message.partition("\n") for commit in side)
    return title, rest or next((text for first, _, text in described if first == title), "")


def _finish(repo, first, last):
    repo.branches[repo.default_branch] = last
    repo.created_at, repo.pushed_at = first.committed_at, last.committed_at
    repo.listings.clear()
    for tag, at, sha in repo.clone.tags():
        if VERSION.fullmatch(tag) and sha in repo.commits:
            Release(repo, tag, at, repo.commits[sha], prerelease=bool(re.search(r"\d[.-]?(rc|a|b|dev|pre)", tag)))
