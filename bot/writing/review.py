"""A model's opinion of a sample of someone's diffs. It is not fact-checked, and never posted."""

from dataclasses import dataclass
from typing import Literal, get_args

Heading = Literal["correctness", "maintainability", "architecture", "performance"]
HEADINGS: tuple[Heading, ...] = get_args(Heading)
BEST_SCORE = 5
SAMPLE_SIZE = 8
"""How many diffs are worth passing: each costs one request."""


@dataclass(frozen=True, slots=True)
class Opinion:
    change: str
    score: int
    """From 1 to BEST_SCORE."""
    reason: str
    """One line of the model's own words, to be escaped like any user's text."""


@dataclass(frozen=True, slots=True)
class Score:
    heading: Heading
    opinions: tuple[Opinion, ...]
    """Never empty."""

    @property
    def mean(self) -> float:
        return sum(opinion.score for opinion in self.opinions) / len(self.opinions)


@dataclass(frozen=True, slots=True)
class Review:
    model: str
    changes: tuple[str, ...]
    """The changes whose diffs the model scored."""
    scores: tuple[Score, ...]
    """In the order of HEADINGS, less any on which no diff had a bearing."""
