"""The workloads, as internal/bench has them, and how a peer's side of one is timed."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

Array = Any  # of NumPy, PyTorch or JAX
Layers = list[tuple[Array, Array]]
Timed = tuple[Callable[[], object], int]  # a function, and the steps that one call takes

BATCHES = 16  # steps rotate through this many batches, so the loss never reaches zero
RNG = np.random.default_rng(0)


@dataclass(frozen=True)
class Training:
    """With no hidden layer, logistic regression by gradient descent on one batch; otherwise Adam."""

    batch: int
    widths: tuple[int, ...]
    activation: str = "relu"
    regress: bool = False
    dtype: str = "float32"
    dropout: float = 0

    @property
    def logistic(self) -> bool:
        return len(self.widths) == 2

    def problem(self) -> tuple[Array, Array, Layers]:
        count, outputs = 1 if self.logistic else BATCHES, self.widths[-1]
        xs = normal(count, self.batch, self.widths[0]).astype(self.dtype)
        ys = normal(count, self.batch, outputs) if self.regress else RNG.integers(0, max(2, outputs), (count, self.batch))
        layers = [((normal(m, n) / m**0.5).astype(self.dtype), np.zeros(n, self.dtype)) for m, n in pairwise(self.widths)]
        return xs, ys, layers


MNIST = Training(128, (784, 256, 128, 10))
TRAINING = {
    "logreg-small": Training(569, (30, 1)),
    "logreg-wide": Training(209, (12288, 1)),
    "mlp-tiny": Training(32, (64, 32, 10)),
    "mlp-mnist": MNIST,
    "mlp-wide": Training(512, (1024, 2048, 2048, 10)),
    "odd-batch-1": Training(1, (100, 37, 3)),
    "odd-batch-7": Training(7, (100, 37, 3)),
    "odd-batch-1000": Training(1000, (100, 37, 3)),
    "tanh": Training(64, (120, 72, 72, 5), activation="tanh"),
    "gelu": Training(200, (250, 500, 250, 20), activation="gelu"),
    "squared-error": Training(96, (13, 50, 50, 1), regress=True),
    "float64": Training(50, (200, 100, 10), dtype="float64"),
    "dropout": Training(100, (300, 200, 100, 10), dropout=0.2),
    "logreg-tall": Training(100_000, (20, 1)),
}


def normal(*shape: int) -> Array:
    return RNG.standard_normal(shape, dtype=np.float32)


def forward(layers: Layers, x: Array, activation: Callable[[Array], Array]) -> Array:
    for w, b in layers[:-1]:
        x = activation(x @ w + b)
    return x @ layers[-1][0] + layers[-1][1]


def expression(m: Any, a: Array, b: Array) -> Array:
    return m.sum(m.tanh(a * b + 0.5) * m.exp(-a * a) + m.log(1 + b * b))


def report(peers: dict[str, Callable[[str], Timed]]) -> None:
    """Print WORKLOAD PEER median_ns for each peer, from samples of 5 ms or more."""
    workload = sys.argv[1]
    for peer, prepare in peers.items():
        run, steps = prepare(workload)
        run()
        start = time.perf_counter()
        run()
        calls = max(1, int(0.005 / (time.perf_counter() - start)))
        samples: list[float] = []
        deadline = time.perf_counter() + 1.5
        while len(samples) < 3 or time.perf_counter() < deadline:
            start = time.perf_counter()
            for _ in range(calls):
                run()
            samples.append((time.perf_counter() - start) * 1e9 / (calls * steps))
        print(workload, peer, round(statistics.median(samples)), flush=True)
