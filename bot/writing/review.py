"""A model's opinion of a sample of someone's diffs. It is not fact-checked, and never posted."""

from statistics import fmean

from msgspec import Struct

BEST_SCORE = 5
SAMPLE_SIZE = 8
"""How many diffs are worth passing: each costs one request."""


class Opinion(Struct, frozen=True):
    change: str
    score: int
    reason: str
    """One line of the model's own words, to be escaped like any user's text."""


class Review(Struct, frozen=True):
    model: str
    changes: tuple[str, ...]
    """The changes whose diffs the model scored."""
    opinions: dict[str, list[Opinion]]
    """By heading, less any on which no diff had a bearing."""
    best_score: int = BEST_SCORE

    def mean(self, heading: str) -> float:
        return fmean(opinion.score for opinion in self.opinions[heading])
