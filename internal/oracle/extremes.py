"""Write each function's value, gradient and Hessian at huge arguments and in its tiny tails.

Usage: python extremes.py > extremes.jsonl

Each function is its textbook definition, and each derivative a central difference, in arithmetic
so long that neither cancellation nor the step shows in a float64.
"""

import json
import math
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

import mpmath as mp

mp.mp.dps = 2100
STEP = mp.mpf(10) ** -700

Real: TypeAlias = Any  # mpmath has no types
Point = dict[str, float | list[float]]


def sigmoid(x: Real) -> Real:
    return 1 / (1 + mp.exp(-x))


def softplus(x: Real) -> Real:
    return mp.log(1 + mp.exp(x))


def logsumexp(x: list[Real]) -> Real:
    return max(x) + mp.log(sum(mp.exp(v - max(x)) for v in x))


def var(x: list[Real]) -> Real:
    return sum((v - sum(x) / len(x)) ** 2 for v in x) / len(x)


def both_signs(*points: float) -> list[float]:
    return [sign * p for p in points for sign in (1, -1)]


SMALL = both_signs(1e-300, 1e-100, 1e-9, 1e-4)
TAILS = [0, *SMALL, *both_signs(0.3, 5, 20, 40, 300, 700, 800, 1e6)]
POSITIVE = [1e-310, 1e-300, 1e-150, 1e-9, 1 - 2**-53, 1 - 1e-9, 1, 1 + 2**-52, 1 + 1e-9, 8, 1000, 1e150, 1e300, 1.7e308]
WIDE = [0, *SMALL, *both_signs(1, 1e9, 1e90, 1e150, 1e200, 1.7e308)]
UNIT = [0, *SMALL, *both_signs(0.5, 0.9999, 1 - 1e-9, 1 - 2**-53)]
TURNS = [0, *SMALL, *both_signs(math.pi / 2, 3 * math.pi / 2, 1e5 * math.pi, 355, math.pi, 100 * math.pi, 1e9, 1e22, 1e300)]
GROWTH = [*TAILS, *both_signs(709.5, 709.7, 710.4, 712)]

UNARY: dict[str, tuple[Callable[[Real], Real], list[float]]] = {
    "sqrt": (mp.sqrt, POSITIVE),
    "square": (lambda x: x * x, WIDE),
    "exp": (mp.exp, GROWTH),
    "expm1": (mp.expm1, GROWTH),
    "log": (mp.log, POSITIVE),
    "log1p": (mp.log1p, [-1 + 2**-53, -1e-9, -1e-300, 0, *POSITIVE[1:]]),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "sin": (mp.sin, TURNS),
    "cos": (mp.cos, TURNS),
    "tan": (mp.tan, TURNS),
    "asin": (mp.asin, UNIT),
    "acos": (mp.acos, UNIT),
    "atan": (mp.atan, WIDE),
    "sinh": (mp.sinh, GROWTH),
    "cosh": (mp.cosh, GROWTH),
    "tanh": (mp.tanh, TAILS),
    "asinh": (mp.asinh, WIDE),
    "erf": (mp.erf, [0, *SMALL, *both_signs(3, 6, 25, 30)]),
    "erfc": (mp.erfc, [0, *SMALL, *both_signs(3, 6, 25, 30)]),
    "lgamma": (
        lambda x: mp.loggamma(x).real,
        [*SMALL[2:], 1e-310, -1e-310, 1e-300, 1, 1 + 1e-9, 1.5, 2, 2 - 1e-9, 9.5, 171.7, 1e9, 1e150, 1e300, -0.5, -1 + 1e-9, -3 - 1e-9, -100.25, -1e9 - 0.5],
    ),
    "sigmoid": (sigmoid, TAILS),
    "softplus": (softplus, TAILS),
    "log_sigmoid": (lambda x: -softplus(-x), TAILS),
    "silu": (lambda x: x * sigmoid(x), TAILS),
    "elu": (lambda x: x if x > 0 else mp.expm1(x), TAILS[1:]),
    "gelu": (lambda x: x * mp.ncdf(x), [0, *SMALL, *both_signs(5, 10, 30, 40, 1000)]),
}

SCALES = [(1e200, 1e200), (1e-200, 1e-200), (3e-100, -4e-100), (1e100, 1e-100), (1e-100, -1e100), (-1e150, 1), (1e-300, 1e-160), (1e308, 1e308), (1e-9, 1)]
LOGITS = [(0, 0), (0, -40), (-40, 0), (0, -700), (1000, 1001), (-1000, -1040), (1e20, 1e20), (1e6, -1e6), (1e-9, 0)]
POWERS = [
    (1e-200, 0.5),
    (1e200, 0.5),
    (1e-200, 2),
    (1e200, 1.5),
    (1e200, 2),
    (1e-100, -1),
    (1e150, -2),
    (1 + 1e-9, 1e9),
    (1 - 1e-12, 3e13),
    (2, 1e-300),
    (1e-310, 1),
    (1e-310, 0.3),
    (1e-310, 0.9),
    (1.7e308, 0.999),
    (1e-300, -1e-3),
    (2, 1023.5),
    (1 + 2**-52, 1e18),
    (1.0001, 5e6),
    (10, 300),
    (0.5, 1000),
    (1, 1e100),
]

BINARY: dict[str, tuple[Callable[[Real, Real], Real], list[Any]]] = {
    "a/b": (lambda a, b: a / b, SCALES),
    "atan2(a, b)": (mp.atan2, [*SCALES, (1e-9, -1), (0, 1e-100)]),
    "a^b": (mp.power, POWERS),
    "logaddexp(a, b)": (lambda a, b: logsumexp([a, b]), LOGITS),
    "bce_with_logits(a, b)": (
        lambda z, y: y * softplus(-z) + (1 - y) * softplus(z),
        [(z, y) for z in [0, *both_signs(1e-9, 20, 40, 700, 1e6)] for y in (0, 0.25, 1)],
    ),
}

GROUPS = [[0, -40, -50], [-700, 0, -710], [1000, 1001, 999], [-1e6, -1e6 - 30, -1e6 + 2], [1e20, 1e20, 0], [40, 0, 0]]
SPREADS = [[3e200, 4e200, -1e200], [3e-200, 4e-200, -1e-200], [3e-100, 4e-100, 1e-100], [1e9 + 1, 1e9 + 2, 1e9 + 5], [1, 1 + 2**-52, 1 + 2**-50]]

VECTOR: dict[str, tuple[Callable[[list[Real]], Real], list[Any]]] = {
    "logsumexp(x)": (logsumexp, GROUPS),
    "softmax(x)[0]": (lambda x: mp.exp(x[0] - logsumexp(x)), GROUPS),
    "log_softmax(x)[0]": (lambda x: x[0] - logsumexp(x), GROUPS),
    "cross_entropy(x, 0)": (lambda x: logsumexp(x) - x[0], GROUPS),
    "norm(x)": (mp.norm, SPREADS),
    "std(x)": (lambda x: mp.sqrt(var(x)), SPREADS),
    "var(x)": (var, SPREADS),
    "mean(x)": (lambda x: sum(x) / len(x), [[5e307, 6e307, 6e307], [1e-310, 1e-310, 1e-310]]),
    "prod(x)": (mp.fprod, [[1e200, 1e-200, 3], [1e-200, 1e-200, 5], [1e200, 1e200, 5], [1e100, 0, 1e-300]]),
}


def derivatives(f: Callable[[list[Real]], Real], point: list[float]) -> tuple[Real, list[Real], list[list[Real]]]:
    axes = range(len(point))

    @cache
    def moved(steps: tuple[int, ...]) -> Real:
        return f([mp.mpf(v) + n * STEP for v, n in zip(point, steps, strict=True)])

    def at(i: int = 0, di: int = 0, j: int = 0, dj: int = 0) -> Real:
        return moved(tuple(di * (k == i) + dj * (k == j) for k in axes))

    grad = [(at(i, 2) - at(i, -2)) / (4 * STEP) for i in axes]
    hessian = [[(at(i, 1, j, 1) - at(i, 1, j, -1) - at(i, -1, j, 1) + at(i, -1, j, -1)) / (4 * STEP**2) for j in axes] for i in axes]
    return at(), grad, hessian


def rounded(x: Real) -> float | str:
    v = float(mp.nstr(x, 40))
    return v + 0.0 if math.isfinite(v) else "Inf" if v > 0 else "-Inf"


def has_few_digits(x: Real) -> bool:
    """A subnormal number this small cannot hold twelve digits."""
    return bool(mp.mpf("1e-325") < abs(x) < 5e-311)


def case(formula: str, f: Callable[[list[Real]], Real], point: Point) -> Iterator[str]:
    flat = [v for value in point.values() for v in (value if isinstance(value, list) else [value])]
    value, grad, hessian = derivatives(f, flat)
    if any(map(has_few_digits, [value, *grad])):
        return
    slopes = iter(map(rounded, grad))
    result: dict[str, object] = {
        "value": rounded(value),
        "grad": {n: [next(slopes) for _ in v] if isinstance(v, list) else next(slopes) for n, v in point.items()},
    }
    second = [h for row in hessian for h in row]
    # Entries share their intermediate values, so one that overflows takes others with it.
    overflows = len(second) > 1 and any(abs(h) > sys.float_info.max for h in second)
    if not overflows and not any(map(has_few_digits, second)):
        result["hessian"] = [[rounded(h) for h in row] for row in hessian]
    yield json.dumps({"formula": formula, "vars": point, **result}) + "\n"


def spread(f: Callable[..., Real]) -> Callable[[list[Real]], Real]:
    return lambda x: f(*x)


def cases() -> Iterator[str]:
    for name, (unary, points) in UNARY.items():
        for x in points:
            yield from case(f"{name}(x)", spread(unary), {"x": x})
    for formula, (binary, pairs) in BINARY.items():
        for a, b in pairs:
            yield from case(formula, spread(binary), {"a": a, "b": b})
    for formula, (f, vectors) in VECTOR.items():
        for vector in vectors:
            yield from case(formula, f, {"x": vector})


if __name__ == "__main__":
    sys.stdout.writelines(cases())
