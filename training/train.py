"""Trains the model of kinds, or estimates how it does on repositories that it has not seen.

python -m training.train CORPUS.jsonl.gz... [--out FILE | --folds 4]
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, hstack

from bot.analysis.classify.kind_model import MODEL_FILE, ZERO, Features, Model, features
from bot.analysis.classify.kinds import classify
from bot.config.digest_yml import Kind
from bot.text.titles import read_title
from training.network import Array, Network, fit
from training.rows import Row, files_of, read_rows
from training.scores import report

KINDS: tuple[Kind, ...] = ("feature", "fix", "perf", "refactor", "docs", "test", "ci", "build", "chore")
GROUP_WEIGHTS = {"title": 1.0, "pairs": 0.8, "lead": 0.7, "body": 1.0, "paths": 0.8, "shape": 1.0}
# A feature of one or two projects would teach their habits, and nothing about the next project.
MIN_REPOSITORIES = 4
MIN_ROWS = 6

Vocabulary = dict[str, list[str]]


def train(rows: Sequence[Row], out: Path) -> None:
    seen = [features(read_title(row["title"]).rest, row["body"], files_of(row)) for row in rows]
    vocabulary = {group: _shared_features(group, seen, rows) for group in GROUP_WEIGHTS}
    matrix = hstack([_matrix(group, names, seen) for group, names in vocabulary.items()], format="csr")
    labels = np.array([KINDS.index(row["label"]) for row in rows])
    out.write_bytes(_serialise(fit(matrix, labels, len(KINDS)), vocabulary))


def _shared_features(group: str, seen: Sequence[Features], rows: Sequence[Row]) -> list[str]:
    counts: Counter[str] = Counter()
    by_repository: defaultdict[str, set[str]] = defaultdict(set)
    for found, row in zip(seen, rows, strict=True):
        counts.update(found[group])
        by_repository[row["repo"]] |= found[group]
    spread = Counter(name for names in by_repository.values() for name in names)
    return sorted(name for name in counts if counts[name] >= MIN_ROWS and spread[name] >= MIN_REPOSITORIES)


def _matrix(group: str, names: list[str], seen: Sequence[Features]) -> csr_matrix:
    column = {name: index for index, name in enumerate(names)}
    columns = [sorted(column[name] for name in found[group] if name in column) for found in seen]
    lengths = [len(row) for row in columns]
    values = np.repeat([GROUP_WEIGHTS[group] / max(len(found[group]), 1) ** 0.5 for found in seen], lengths)
    parts = (values, [index for row in columns for index in row], np.cumsum([0, *lengths]))
    return csr_matrix(parts, shape=(len(seen), len(names)), dtype=np.float32)


def _serialise(network: Network, vocabulary: Vocabulary) -> bytes:
    ends = np.cumsum([len(names) for names in vocabulary.values()])
    blocks = dict(zip(vocabulary, np.split(network.hidden.values, ends[:-1]), strict=True))
    steps = {group: float(np.abs(block).max(initial=1e-6)) / 127 for group, block in blocks.items()}
    outputs = zip(_rounded(network.output_bias.values), map(_rounded, network.output.values.T), strict=True)
    header = {
        "scales": {group: step * GROUP_WEIGHTS[group] for group, step in steps.items()},
        "hidden_bias": _rounded(network.hidden_bias.values),
        "output": dict(zip(KINDS, outputs, strict=True)),
        "features": vocabulary,
    }
    weights = (np.rint(ZERO + block / steps[group]).astype(np.uint8).tobytes() for group, block in blocks.items())
    return json.dumps(header, separators=(",", ":")).encode() + b"\n" + b"".join(weights)


def _rounded(values: Array) -> list[float]:
    return [round(float(value), 4) for value in values]


def cross_validate(rows: Sequence[Row], folds: int) -> str:
    """Classifies each row with a model that saw nothing of its repository."""
    repositories = sorted({row["repo"] for row in rows})
    results: list[tuple[Row, Kind]] = []
    with tempfile.TemporaryDirectory() as folder:
        for fold in range(folds):
            held_out, path = set(repositories[fold::folds]), Path(folder) / "fold.model"
            train([row for row in rows if row["repo"] not in held_out], path)
            model = Model(path)
            for row in (row for row in rows if row["repo"] in held_out):
                results.append((row, classify(row["title"], row["body"], (), files_of(row), model=model).kind))
    return report(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=MODEL_FILE, help="default: the package's own model")
    parser.add_argument("--folds", type=int, help="print scores on held-out repositories, and write no model")
    arguments = parser.parse_args()
    rows = read_rows(arguments.corpora)
    if arguments.folds:
        print(cross_validate(rows, arguments.folds))
    else:
        train(rows, arguments.out)
        print(f"{arguments.out}: {arguments.out.stat().st_size:,} bytes from {len(rows):,} rows")


if __name__ == "__main__":
    main()
