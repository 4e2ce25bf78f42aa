"""Trains the model of importance, or estimates how it does on repositories that it has not seen.

python -m training.importance --cache FOLDER OWNER/NAME=CLONE... [--out FILE | --folds 4]

importance_repositories.tsv names the repositories, and says whose release notes count.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import TypedDict

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, hstack
from scipy.special import expit

from bot.analysis.rank.importance import MODEL_FILE, estimate
from training.importance_examples import OF_GRADE, Example, examples_of
from training.network import Array
from training.noted_history import read_noted

REPOSITORIES_FILE = Path(__file__).with_name("importance_repositories.tsv")
# How freely each group's weights may grow. Words are many and noisy; signs are few and carry over between projects.
FREEDOM = {"title": 0.2, "pairs": 0.15, "lead": 0.2, "paths": 0.07, "shape": 0.15, "tags": 0.3}
FREEDOM |= {"signs": 0.4, "signs by kind": 0.2, "size": 0.3}
MIN_REPOSITORIES = 4
GRADED_WEIGHT = 2.0
MOST_FROM_ONE_REPOSITORY = 600
SMALLEST_WEIGHT = 0.005
FIRST = 5
FEWEST_GRADED = 15


class Weights(TypedDict):
    bias: float
    groups: dict[str, dict[str, float]]


def train(examples: Sequence[Example]) -> dict[str, Weights]:
    decided = [example for example in examples if example.for_users is not None]
    return {
        "importance": _fit(examples, [example.importance for example in examples]),
        "for_users": _fit(decided, [float(bool(example.for_users)) for example in decided]),
    }


def _fit(examples: Sequence[Example], targets: Sequence[float]) -> Weights:
    """Logistic regression. Each project's readiness to list things gets a weight of its own, which is then dropped."""
    columns = _shared_features(examples)
    rows = [[(group, name) for group, names in each.features.items() for name in names] for each in examples]
    freedom = np.array([FREEDOM[group] for group, _ in columns])
    habits = [[] if each.graded else [("habit", each.repository)] for each in examples]
    habit_columns = sorted({habit for row in habits for habit in row})
    matrix = hstack([_indicators(rows, columns).multiply(freedom), _indicators(habits, habit_columns)], format="csr")
    bias, *values = _descend(matrix, np.array(targets), _example_weights(examples))
    groups: dict[str, dict[str, float]] = {group: {} for group in FREEDOM}
    for (group, name), value in zip(columns, values[: len(columns)] * freedom, strict=True):
        if abs(value) >= SMALLEST_WEIGHT:
            groups[group][name] = round(float(value), 3)
    return Weights(bias=round(float(bias), 3), groups=groups)


def _shared_features(examples: Sequence[Example]) -> list[tuple[str, str]]:
    seen = {(each.repository, group, name) for each in examples for group in FREEDOM for name in each.features[group]}
    spread = Counter((group, name) for _, group, name in seen)
    return sorted(feature for feature, count in spread.items() if count >= MIN_REPOSITORIES)


def _indicators(rows: Sequence[Sequence[tuple[str, str]]], columns: Sequence[tuple[str, str]]) -> csr_matrix:
    index = {column: position for position, column in enumerate(columns)}
    found = [sorted(index[feature] for feature in row if feature in index) for row in rows]
    positions = [position for row in found for position in row]
    starts = np.cumsum([0, *map(len, found)])
    return csr_matrix((np.ones(len(positions)), positions, starts), shape=(len(rows), len(columns)))


def _example_weights(examples: Sequence[Example]) -> Array:
    sizes = Counter(example.repository for example in examples)
    shares = {name: min(1.0, MOST_FROM_ONE_REPOSITORY / size) for name, size in sizes.items()}
    return np.array([GRADED_WEIGHT if example.graded else shares[example.repository] for example in examples])


def _descend(matrix: csr_matrix, targets: Array, weights: Array) -> Array:
    """The bias, then a value for each column."""

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        values = parameters[1:]
        scores = matrix @ values + parameters[0]
        errors = weights * (expit(scores) - targets)
        loss = weights @ (np.logaddexp(0, scores) - targets * scores) + values @ values / 2
        return loss, np.concatenate([[errors.sum()], matrix.T @ errors + values])

    return np.asarray(minimize(loss_and_gradient, np.zeros(matrix.shape[1] + 1), jac=True, method="L-BFGS-B").x)


def cross_validate(examples: Sequence[Example], folds: int) -> str:
    """Scores each change with a model that saw nothing of its repository."""
    repositories = sorted({example.repository for example in examples})
    listed = defaultdict(list)
    graded = defaultdict(list)
    audience_right = []
    for fold in range(folds):
        held_out = repositories[fold::folds]
        model = train([example for example in examples if example.repository not in held_out])
        for example in (example for example in examples if example.repository in held_out):
            score = estimate(model["importance"], example.features)
            (graded if example.graded else listed)[example.repository, example.month].append(
                (score, example.importance)
            )
            if example.graded and example.for_users is not None:
                audience_right.append((estimate(model["for_users"], example.features) > 0.5) == example.for_users)
    months = [sorted(month, reverse=True) for month in graded.values() if len(month) >= FEWEST_GRADED]
    is_listed = [worth > 0 for month in listed.values() for _, worth in sorted(month, reverse=True)[:FIRST]]
    is_highlight = [worth >= OF_GRADE["2"] for month in months for _, worth in month[:FIRST]]
    is_found = [at < FIRST for month in months for at, (_, worth) in enumerate(month) if worth == OF_GRADE["3"]]
    return (
        f"of each month's first five, listed: {mean(is_listed):.3f}\n"
        f"of the first five in {len(months)} graded months, graded a highlight: {mean(is_highlight):.3f}\n"
        f"of the changes graded as leading their month, among its first five: {mean(is_found):.3f}\n"
        f"for users or for contributors, as graded: {mean(audience_right):.3f}"
    )


def read_examples(sources: Sequence[str], cache: Path) -> list[Example]:
    rows = csv.DictReader(REPOSITORIES_FILE.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    with_notes = {row["repository"] for row in rows if "notes" in row["use"]}
    examples: list[Example] = []
    for source in sources:
        noted = read_noted(source, cache)
        examples += examples_of(noted, has_notes=noted.history.repository.name in with_notes)
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="OWNER/NAME=CLONE")
    parser.add_argument("--cache", type=Path, required=True, help="a folder of your own for the histories once read")
    parser.add_argument("--out", type=Path, default=MODEL_FILE, help="default: the package's own model")
    parser.add_argument("--folds", type=int, help="print scores on held-out repositories, and write no model")
    options = parser.parse_args()
    examples = read_examples(options.sources, options.cache)
    if options.folds:
        print(cross_validate(examples, options.folds))
    else:
        options.out.write_text(json.dumps(train(examples), separators=(",", ":")) + "\n", encoding="utf-8")
        print(f"{options.out}: {options.out.stat().st_size:,} bytes from {len(examples):,} changes")


if __name__ == "__main__":
    main()
