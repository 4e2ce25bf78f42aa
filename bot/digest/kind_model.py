"""The trained model of kinds: a network with one small hidden layer, run in plain Python.

Its file is one line of JSON (names and the small layers), then one signed byte for each feature and hidden unit.
"""

import json
from array import array
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import exp, sqrt
from operator import mul
from pathlib import Path

from bot.config.model import Kind
from bot.digest.kind_features import Features
from bot.digest.vocabulary import DATA

MODEL_FILE = DATA / "kinds.model"


@dataclass(frozen=True)
class Model:
    offsets: dict[str, dict[str, int]]
    """For each group, where each feature's weights start."""
    weights: "array[int]"
    scales: dict[str, float]
    hidden_bias: list[float]
    output: dict[Kind, tuple[float, list[float]]]

    @classmethod
    def read(cls, path: Path) -> "Model":
        line, _, weights = path.read_bytes().partition(b"\n")
        header = json.loads(line)
        starts = count(0, len(header["hidden_bias"]))
        offsets = {group: dict(zip(names, starts, strict=False)) for group, names in header["features"].items()}
        return cls(offsets, array("b", weights), header["scales"], header["hidden_bias"], header["output"])

    def probabilities(self, features: Features) -> dict[Kind, float]:
        hidden = [max(value, 0.0) for value in self._hidden(features)]
        scores = {kind: bias + sum(map(mul, row, hidden)) for kind, (bias, row) in self.output.items()}
        top = max(scores.values())
        odds = {kind: exp(score - top) for kind, score in scores.items()}
        total = sum(odds.values())
        return {kind: value / total for kind, value in odds.items()}

    def _hidden(self, features: Features) -> list[float]:
        hidden, weights, width = self.hidden_bias, self.weights, len(self.hidden_bias)
        for group, names in features.items():
            rows = [weights[at : at + width] for at in map(self.offsets[group].get, names) if at is not None]
            if rows:
                scale = self.scales[group] / sqrt(len(names))
                sums = map(sum, zip(*rows, strict=True))
                hidden = [value + scale * total for value, total in zip(hidden, sums, strict=True)]
        return hidden


@cache
def shipped_model() -> Model:
    return Model.read(MODEL_FILE)
