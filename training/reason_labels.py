"""The model-labelled sentences of reason_labels.tsv, with their changes read again from clones."""

import csv
import hashlib
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bot.analysis.rank.quotations import Candidate
from bot.domain.change import Change
from bot.history.commit_messages import read_message
from bot.text.titles import read_title

LABELS = Path(__file__).with_name("reason_labels.tsv")


@dataclass(frozen=True)
class LabelledChange:
    change: Change
    title: str
    helpful: tuple[str, ...]
    """The fingerprints of its helpful sentences and pairs of sentences, the best first."""

    def is_helpful(self, candidate: Candidate) -> bool | None:
        """None for a pair that was not labelled as one, and of which only one half is helpful."""
        if fingerprint(candidate.text) in self.helpful:
            return True
        halves = {fingerprint(sentence) in self.helpful for sentence in candidate.sentences}
        return halves.pop() if len(halves) == 1 else None


def fingerprint(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:6]


def read_labelled(clone_pattern: str, part: str) -> Iterator[LabelledChange]:
    """`clone_pattern` is a clone's path, with `{owner}` and `{name}` in it."""
    by_repository = defaultdict(list)
    with LABELS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["part"] == part:
                by_repository[row["repository"]].append(row)
    for repository, rows in by_repository.items():
        owner, name = repository.split("/")
        messages = _messages(clone_pattern.format(owner=owner, name=name), [row["commit"] for row in rows])
        for row, message in zip(rows, map(read_message, messages), strict=True):
            change = Change(repository, None, row["commit"], message.title, None, datetime.now(UTC), message.body)
            yield LabelledChange(change, read_title(message.title).text, tuple(row["helpful"].split()))


def _messages(clone: str, commits: list[str]) -> list[str]:
    command = ["git", "-C", clone, "log", "--no-walk=unsorted", "--format=%x00%B", *commits]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.decode(errors="replace").split("\0")[1:]
