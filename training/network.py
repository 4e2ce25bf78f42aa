"""Fits a network with one hidden layer to sparse rows: Adagrad, with dropout on features and hidden units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import softmax

HIDDEN_UNITS = 32
EPOCHS = 8
BATCH = 256
LEARNING_RATE = 0.03
FEATURE_DROPOUT = 0.4
HIDDEN_DROPOUT = 0.2

Array = NDArray[Any]


class _Layer:
    def __init__(self, values: Array) -> None:
        self.values = values.astype(np.float32)
        self._squares = np.ones_like(self.values)

    def descend(self, gradient: Array, rate: float, rows: Array | slice = slice(None)) -> None:
        self._squares[rows] += gradient * gradient
        self.values[rows] -= rate * gradient / np.sqrt(self._squares[rows])


@dataclass(frozen=True)
class Network:
    hidden: _Layer
    hidden_bias: _Layer
    output: _Layer
    output_bias: _Layer


def fit(rows: csr_matrix, labels: Array, classes: int) -> Network:
    random = np.random.default_rng(0)
    network = Network(
        _Layer(random.normal(0, 0.01, (rows.shape[1], HIDDEN_UNITS))),
        _Layer(np.full(HIDDEN_UNITS, 0.1)),
        _Layer(random.normal(0, 0.2, (HIDDEN_UNITS, classes))),
        _Layer(np.zeros(classes)),
    )
    for epoch in range(EPOCHS):
        order = random.permutation(len(labels))
        shuffled, rate = rows[order], LEARNING_RATE * (1 - epoch / EPOCHS)
        shuffled.data *= _dropout(shuffled.data.shape, FEATURE_DROPOUT, random)
        for start in range(0, len(order), BATCH):
            _step(network, shuffled[start : start + BATCH], labels[order[start : start + BATCH]], rate, random)
    return network


def _step(network: Network, batch: csr_matrix, labels: Array, rate: float, random: np.random.Generator) -> None:
    used, columns = np.unique(batch.indices, return_inverse=True)
    batch = csr_matrix((batch.data, columns, batch.indptr), shape=(len(labels), len(used)))
    sums = batch @ network.hidden.values[used] + network.hidden_bias.values
    gate = (sums > 0) * _dropout(sums.shape, HIDDEN_DROPOUT, random)
    hidden = sums * gate
    error = softmax(hidden @ network.output.values + network.output_bias.values, axis=1)
    error[np.arange(len(labels)), labels] -= 1
    hidden_error = (error @ network.output.values.T) * gate
    network.hidden.descend(batch.T @ hidden_error, rate, used)
    network.hidden_bias.descend(hidden_error.sum(axis=0), rate)
    network.output.descend(hidden.T @ error, rate)
    network.output_bias.descend(error.sum(axis=0), rate)


def _dropout(shape: tuple[int, ...], share: float, random: np.random.Generator) -> Array:
    return np.asarray((random.random(shape) > share) / (1 - share), dtype=np.float32)
