"""Time every op in adjoint and in eager PyTorch, and summarise the ratios.

Usage, from the repository's root: python sweep.py [PATTERN]
Each case is a formula, which sweep/cases.go has in Go. PATTERN picks cases by their printed names.
With $SWEEP_LOG set, every ratio is also written to that file.
"""

import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import batched, product
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

Shape = tuple[int, ...]
GRIDS = {"10": (2, 5), "1e4": (100, 100), "1e7": (4000, 2500)}
CLOSE = 1.6

FLAT = ["sign", "floor", "ceil"]
UNARY = "abs sqrt square exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh erf erfc lgamma sigmoid relu".split()
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(torch, name) for name in [*FLAT, *UNARY, "maximum", "minimum", "atan2", "logaddexp", "where", "clip"]},
    **{name: getattr(torch, name) for name in ["sum", "mean", "prod", "reshape", "broadcast_to", "concat", "stack"]},
    **{name: getattr(F, name) for name in ["leaky_relu", "elu", "gelu", "silu", "softplus"]},
    "log_sigmoid": F.logsigmoid,
    "max": torch.amax,
    "min": torch.amin,
    "var": lambda x, axis=None: torch.var(x, axis, correction=0),
    "std": lambda x, axis=None: torch.std(x, axis, correction=0),
    "norm": lambda x, axis=None: torch.linalg.vector_norm(x, dim=axis),
    "logsumexp": lambda x, axis=(0, 1): torch.logsumexp(x, axis),
    "softmax": lambda x, axis: torch.softmax(x, axis),
    "log_softmax": lambda x, axis: torch.log_softmax(x, axis),
    "cumsum": lambda x, axis: torch.cumsum(x, axis),
    "transpose": torch.t,
    "take": lambda x, i, axis: torch.index_select(x, axis, i),
    "take_along_axis": lambda x, i, axis: torch.gather(x, axis, i),
    "bce_with_logits": lambda z, y: F.binary_cross_entropy_with_logits(z, y, reduction="none"),
    "cross_entropy": lambda z, i: F.cross_entropy(z, i, reduction="none"),
    "argmax": lambda x, axis: torch.argmax(x, axis),
    "dropout": F.dropout,
}


@dataclass(frozen=True)
class Case:
    """Variables a and b lie between `low` and 0.9 and get gradients, y is data, and i holds indices below `bound`."""

    family: str
    formula: str
    shapes: dict[str, Shape]
    bound: int = 0
    differentiable: bool = True
    low: float = 0.1


def op_cases(m: int, n: int) -> Iterator[Case]:
    a: dict[str, Shape] = {"a": (m, n)}
    for formula in [*(f"{f}(a)" for f in [*UNARY, "elu", "gelu", "silu", "softplus", "log_sigmoid"]), "-a", "leaky_relu(a, 0.1)"]:
        yield Case("unary", formula, a, low=0.1 if formula.startswith(("sqrt", "log", "lgamma")) else -0.9)
    for formula in ["clip(a, 0.3, 0.7)", "a**2", "a**3", "a**0.5", "a**-1", "a**1.7", "dropout(a, 0.2)"]:
        yield Case("unary", formula, a)
    for f in FLAT:
        yield Case("unary", f"{f}(a)", a, differentiable=False)
    others: list[Shape] = [(m, n), (n,), (m, 1), ()]
    for shapes in [*({**a, "b": b} for b in others), {"a": (m, 1), "b": (n,)}]:
        for formula in [
            "a + b",
            "a - b",
            "a * b",
            "a / b",
            "a ** b",
            "maximum(a, b)",
            "minimum(a, b)",
            "atan2(a, b)",
            "logaddexp(a, b)",
            "where(a > 0.5, a, b)",
        ]:
            yield Case("binary", formula, shapes)
        yield Case("binary", "a < b", shapes, differentiable=False)
    for axis in ["", ", axis=0", ", axis=1"]:
        for f in ["sum", "mean", "max", "min", "prod", "var", "std", "norm", "logsumexp"]:
            yield Case("reduce", f"{f}(a{axis})", a)
    for axis_number, length in enumerate((m, n)):
        for f in ["softmax", "log_softmax", "cumsum"]:
            yield Case("axis", f"{f}(a, axis={axis_number})", a)
        yield Case("axis", f"argmax(a, axis={axis_number})", a, differentiable=False)
        for f in ["concat", "stack"]:
            yield Case("move", f"{f}([a, b], axis={axis_number})", {**a, "b": (m, n)})
        yield Case("move", f"take(a, i, axis={axis_number})", {**a, "i": (length,)}, length)
        yield Case("move", f"take_along_axis(a, i, axis={axis_number})", {**a, "i": (m, n)}, length)
    # A view costs nothing until it is read.
    for formula in ["reshape(a, [-1]) * 2", "a[1:] * 2", "a[:, ::2] * 2"]:
        yield Case("move", formula, a)
    yield Case("move", "transpose(a) + b", {**a, "b": (n, m)})
    yield Case("move", "broadcast_to(a, y.shape) * y", {"a": (n,), "y": (m, n)})
    yield Case("loss", "bce_with_logits(a, y)", {**a, "y": (m, n)})
    yield Case("loss", "cross_entropy(a, i)", {**a, "i": (m,)}, n)


def product_cases() -> Iterator[Case]:
    sizes = [
        (3, 4, 5),
        (37, 101, 53),
        (255, 257, 259),
        (1000, 1000, 1000),
        (1, 1000, 1000),
        (1000, 1000, 1),
        (100000, 8, 8),
        (8, 100000, 8),
        (2000, 3, 2000),
        (5, 2000, 2000),
    ]
    for m, k, n in sizes:
        yield Case("matmul", "a @ b", {"a": (m, k), "b": (k, n)})
        yield Case("matmul", "a @ transpose(b)", {"a": (m, k), "b": (n, k)})
        yield Case("matmul", "transpose(a) @ b", {"a": (k, m), "b": (k, n)})
    batches: list[tuple[Shape, Shape]] = [
        ((10000, 4, 4), (10000, 4, 4)),
        ((64, 33, 65), (64, 65, 17)),
        ((8, 256, 256), (8, 256, 256)),
        ((50, 20, 64), (64, 48)),
        ((100000,), (100000,)),
    ]
    for a, b in batches:
        yield Case("matmul", "a @ b", {"a": a, "b": b})


def best_ns(run: Callable[[], object]) -> float:
    """The least of three samples of 2 ms or more, after one call to warm up. The Go side does the same."""
    run()
    calls, samples = 1, list[float]()
    while len(samples) < 3:
        start = time.perf_counter()
        for _ in range(calls):
            run()
        elapsed = time.perf_counter() - start
        if elapsed < 0.002:
            calls *= 2
        else:
            samples.append(elapsed * 1e9 / calls)
    return min(samples)


def time_torch(case: Case, precision: int, backward: bool) -> dict[str, float]:
    dtype = torch.float32 if precision == 32 else torch.float64
    values = {
        name: torch.randint(case.bound, shape)
        if name == "i"
        else torch.empty(shape, dtype=dtype).uniform_(case.low, 0.9).requires_grad_(backward and name != "y")
        for name, shape in case.shapes.items()
    }
    f, args = eval(f"lambda {', '.join(values)}: {case.formula}", dict(FUNCTIONS)), list(values.values())
    if not backward:
        return dict.fromkeys(("eager", "compiled"), best_ns(lambda: f(*args)))
    wrt, cotangent = [x for x in args if x.requires_grad], torch.empty_like(f(*args)).uniform_(0.1, 0.9)

    def gradients() -> Any:
        return torch.autograd.grad(f(*args), wrt, cotangent)

    ns = best_ns(gradients)
    # A gradient may be a mere view in either eager engine, but a compiled program writes out all of its results.
    if not all(g.is_contiguous() for g in gradients()):
        return {"eager": ns, "compiled": best_ns(lambda: [g.contiguous() for g in gradients()])}
    return {"eager": ns, "compiled": ns}


@dataclass(frozen=True)
class Run:
    size: str
    name: str
    case: Case
    precision: int
    backward: bool


Timing = tuple[float, float, float]  # the ratio, our time and theirs


def list_runs(pattern: str) -> Iterator[Run]:
    cases = [(size, case) for size, grid in GRIDS.items() for case in op_cases(*grid)] + [("matmul", case) for case in product_cases()]
    for size, case in cases:
        shapes = " ".join("x".join(map(str, shape)) or "scalar" for shape in case.shapes.values())
        for precision, backward in product((32, 64), (False, True)[: 1 + case.differentiable]):
            name = f"{size} {case.family}: {case.formula} on {shapes}, float{precision}, {'backward' if backward else 'forward'}"
            if re.search(pattern, name):
                yield Run(size, name, case, precision, backward)


def time_both(adjoint: subprocess.Popen[str], runs: list[Run], at_once: int) -> Iterator[tuple[Run, dict[str, Timing]]]:
    assert adjoint.stdin and adjoint.stdout
    for turn in batched(runs, at_once):
        times = [time_torch(run.case, run.precision, run.backward) for run in turn]
        time.sleep(0.25)  # PyTorch's threads spin for a while after their work
        for run, theirs in zip(turn, times, strict=True):
            case = run.case
            request = {"Formula": case.formula, "Shapes": case.shapes, "Low": case.low, "Bound": case.bound}
            print(json.dumps({**request, "Single": run.precision == 32, "Backward": run.backward}), file=adjoint.stdin, flush=True)
            yield run, {mode: (theirs[mode] / ours, ours, theirs[mode]) for mode, ours in json.loads(adjoint.stdout.readline()).items()}


def measure(adjoint: subprocess.Popen[str], pattern: str) -> Iterator[tuple[float, str, str, str]]:
    """Times each case once. One timing can be off by half, so a close case takes the median of five new ones."""
    timings = {run.name: (run, [timing]) for run, timing in time_both(adjoint, list(list_runs(pattern)), 40)}
    close = [run for run, (timing,) in timings.values() if min(timing.values())[0] < CLOSE]
    timings |= {run.name: (run, []) for run in close}
    for run, timing in time_both(adjoint, close * 5, 10):
        timings[run.name][1].append(timing)
    for run, rounds in timings.values():
        for mode in rounds[0]:
            ratio, ours, theirs = sorted(timing[mode] for timing in rounds)[len(rounds) // 2]
            yield ratio, run.size, mode, f"{run.name}, {mode}: {ours / 1e3:.1f} us against {theirs / 1e3:.1f}"


def main(pattern: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "sweep")
        subprocess.run(["go", "build", "-o", binary, "./internal/bench/sweep"], check=True)
        with subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as adjoint:
            results = sorted(measure(adjoint, pattern))
    lines = [f"{ratio:6.2f}x {name}" for ratio, _, _, name in results]
    if log := os.environ.get("SWEEP_LOG"):
        Path(log).write_text("\n".join(lines) + "\n")
    groups = defaultdict(list)
    for ratio, size, mode, _ in results:
        groups[size, mode].append(ratio)
        groups["all", "both"].append(ratio)
    print("size    mode      cases  geometric mean  least  below 0.8x")
    for (size, mode), ratios in sorted(groups.items()):
        mean = math.exp(statistics.fmean(map(math.log, ratios)))
        print(f"{size:7} {mode:8} {len(ratios):6} {mean:15.2f} {min(ratios):6.2f} {sum(r < 0.8 for r in ratios):11}")
    print("the worst:", *lines[:15], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
