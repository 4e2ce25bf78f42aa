"""The ledger, with release notes hidden from it, against the releases whose notes list each pull request.

python -m benchmarks.ledger OWNER/NAME=CLONE... --since 2026-01 --until 2026-06 [--show]
"""

import argparse
from collections import Counter, defaultdict
from unittest.mock import patch

from bot.config.digest_yml import Config
from bot.domain.change import Change, History, Release
from bot.domain.period import Month
from bot.git.read_history import read_histories
from bot.history.ledger import Ledger, cited_in
from bot.history.release_tags import package_of

COLUMNS = ("releases", "listed", "stated", "agree", "same first")


def listings(history: History) -> dict[Change, list[Release]]:
    """For each pull request that a full release's notes cite, those releases, oldest first."""
    citing = defaultdict(list)
    for release in (each for each in history.releases if not each.prerelease):
        for name in cited_in(release.notes, history.repository.name):
            citing[name].append(release)
    return {change: citing[f"#{change.number}"] for change in history.changes if f"#{change.number}" in citing}


def score(source: str, since: Month, until: Month, show: bool) -> Counter[str]:
    with patch.object(Ledger, "hear_notes"):
        [history] = read_histories([source], since=since, until=None, config=Config())
    counts: Counter[str] = Counter()
    tags = set()
    merged = {change for month in since.through(until) for change in month.changes(history.changes, Config().zone)}
    for change, releases in listings(history).items():
        if change not in merged:
            continue
        # The packages of a workspace come out together, and each lists what it depends on.
        first = {each.tag for each in releases if each.sha == releases[0].sha}
        tags.add(releases[0].tag)
        stated = change.released_in
        # Notes of one package cannot confirm or refute what is said of another.
        if stated and not (stated := tuple(tag for tag in stated if package_of(tag) in map(package_of, first))):
            stated = None
        counts["listed"] += 1
        counts["stated"] += stated is not None
        counts["agree"] += not first.isdisjoint(stated or ())
        counts["same first"] += bool(stated and stated[0] in first)
        if show and not (stated and stated[0] in first):
            print(f"  #{change.number} {change.title[:60]}: notes {[each.tag for each in releases]}, ledger {stated}")
    counts["releases"] = len(tags)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--since", type=Month.parse, required=True)
    parser.add_argument("--until", type=Month.parse, required=True)
    parser.add_argument("--show", action="store_true", help="print each pull request on which they differ")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    print("repository", *COLUMNS, sep=" | ")
    for source in arguments.sources:
        total += (counts := score(source, arguments.since, arguments.until, arguments.show))
        print(source.partition("=")[0], *(counts[column] for column in COLUMNS), sep=" | ", flush=True)
    print("all", *(total[column] for column in COLUMNS), sep=" | ")
    print(f"agree: {total['agree'] / total['stated']:.3f}; covered: {total['stated'] / total['listed']:.3f}")


if __name__ == "__main__":
    main()
