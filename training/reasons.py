"""Trains the model that chooses reasons, and measures it on repositories that it has not seen.

python -m training.reasons 'CLONES/{owner}/{name}'
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mean

import numpy as np
from scipy import optimize, sparse, special

from bot.analysis.rank.quotations import LEAST_SCORE, MODEL, best_sentence, candidates, features
from training.reason_labels import LabelledChange, read_labelled

FEWEST_REPOSITORIES = 4
"""A feature that fewer repositories show is one project's habit."""
PENALTY = 8.0
SCALES = {"pair": 0.25, "word": 0.5, "near": 0.4}
"""The many sparse features are held closer to zero than the few broad ones."""
SMALLEST_WEIGHT = 0.02
FOLDS = 3
THRESHOLDS = (0.33, 0.6, LEAST_SCORE)

Weights = dict[str, float]


def train(changes: Iterable[LabelledChange]) -> Weights:
    """Logistic regression: helpful, or not."""
    examples = [
        (labelled.change.repository, features(candidate, labelled.title), is_helpful)
        for labelled in changes
        for candidate in candidates(labelled.change, labelled.title)
        if (is_helpful := labelled.is_helpful(candidate)) is not None
    ]
    uses = {(feature, repository) for repository, seen, _ in examples for feature in seen}
    spread = Counter(feature for feature, _ in uses)
    names = sorted(feature for feature, count in spread.items() if count >= FEWEST_REPOSITORIES)
    columns = {name: column for column, name in enumerate(names)}
    scales = np.array([SCALES.get(name.partition(":")[0], 1.0) for name in names])
    cells = sorted((row, columns[name]) for row, (_, seen, _) in enumerate(examples) for name in seen & columns.keys())
    rows, used = map(np.array, zip(*cells, strict=True))
    matrix = sparse.csr_matrix((scales[used], (rows, used)))
    helpful = np.array([is_helpful for _, _, is_helpful in examples], dtype=float)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = matrix @ weights
        loss = np.logaddexp(0, odds).sum() - helpful @ odds + PENALTY * weights @ weights / 2
        return loss, matrix.T @ (special.expit(odds) - helpful) + PENALTY * weights

    fitted = optimize.minimize(loss_and_gradient, np.zeros(len(names)), jac=True, method="L-BFGS-B").x * scales
    return {
        name: round(weight, 3) for name, weight in zip(names, fitted, strict=True) if abs(weight) >= SMALLEST_WEIGHT
    }


def cross_validated(changes: Sequence[LabelledChange]) -> list[tuple[LabelledChange, Weights]]:
    """Each change, with a model that saw nothing of its repository."""
    repositories = sorted({labelled.change.repository for labelled in changes})
    judged = []
    for fold in range(FOLDS):
        unseen = repositories[fold::FOLDS]
        weights = train(labelled for labelled in changes if labelled.change.repository not in unseen)
        judged += [(labelled, weights) for labelled in changes if labelled.change.repository in unseen]
    return judged


def report(name: str, judged: Sequence[tuple[LabelledChange, Weights]]) -> None:
    repositories = {labelled.change.repository for labelled, _ in judged}
    print(f"{name}: {len(judged)} changes in {len(repositories)} repositories")
    possible = [any(map(each.is_helpful, candidates(each.change, each.title))) for each, _ in judged]
    print(f"  with a helpful sentence that may be quoted: {mean(possible):.2f}")
    chosen = [(labelled, best_sentence(labelled.change, labelled.title, weights)) for labelled, weights in judged]
    for threshold in THRESHOLDS:
        verdicts = [_verdict(each, text) for each, (score, text) in chosen if score >= threshold]
        helpful = mean(verdict for verdict in verdicts if verdict is not None)
        print(f"  score {threshold}: with a reason {len(verdicts) / len(judged):.2f}, helpful {helpful:.2f}")


def _verdict(labelled: LabelledChange, text: str) -> bool | None:
    """A caveat may have been added to the sentence that was chosen."""
    quoted = (each for each in candidates(labelled.change, labelled.title) if text.startswith(each.text))
    return labelled.is_helpful(max(quoted, key=lambda each: len(each.text)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", help="a clone's path, with {owner} and {name} in it")
    clones = parser.parse_args().clones
    changes = list(read_labelled(clones, "training"))
    weights = train(changes)
    MODEL.write_text(json.dumps(weights, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{len(weights)} weights, {MODEL.stat().st_size // 1024} KB")
    report("Cross-validated", cross_validated(changes))
    if held_out := [(labelled, weights) for labelled in read_labelled(clones, "held-out")]:
        report("Held out", held_out)


if __name__ == "__main__":
    main()
