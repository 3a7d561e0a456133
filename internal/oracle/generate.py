"""Write random formulas with their value, gradient and Hessian as PyTorch computes them in float64.

Usage: python generate.py SEED COUNT > cases.jsonl
The formula language is that of docs/ops.md; FUNCTIONS below gives each name its meaning.
"""

import json
import random
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F

torch.set_default_dtype(torch.float64)

Nested = float | list["Nested"]
Scope = dict[str, Any]  # what exec sees: functions, numbers and tensors


def T(x: torch.Tensor | Nested) -> torch.Tensor:
    return x if isinstance(x, torch.Tensor) else torch.tensor(x, dtype=torch.float64)


def ints(x: Nested) -> torch.Tensor:
    return torch.as_tensor(x).long()


def on_tensors(f: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> Callable[..., torch.Tensor]:
    return lambda a, b: f(T(a), T(b))


def reduction(f: Callable[[torch.Tensor], torch.Tensor]) -> Callable[..., torch.Tensor]:
    def apply(x: torch.Tensor, axis: int | list[int] | None = None, keepdims: bool = False) -> torch.Tensor:
        given = range(x.dim()) if axis is None else [axis] if isinstance(axis, int) else axis
        axes = sorted(a % x.dim() for a in given)
        rest = [a for a in range(x.dim()) if a not in axes]
        y = f(x.permute(rest + axes).reshape([x.shape[a] for a in rest] + [-1]))
        return y.reshape([1 if a in axes else n for a, n in enumerate(x.shape)]) if keepdims else y

    return apply


def take(x: torch.Tensor, indices: Nested, axis: int) -> torch.Tensor:
    i, axis = ints(indices), axis % x.dim()
    rows = x.index_select(axis, i.flatten() % x.shape[axis])
    return rows.reshape(x.shape[:axis] + i.shape + x.shape[axis + 1 :])


SAME = "abs sign sqrt square exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh erf erfc lgamma floor ceil sigmoid relu"
FUNCTIONS: Scope = {
    **{name: getattr(torch, name) for name in SAME.split()},
    "leaky_relu": F.leaky_relu,
    "elu": F.elu,
    "gelu": F.gelu,
    "silu": F.silu,
    "softplus": lambda x: torch.logaddexp(x, T(0.0)),
    "log_sigmoid": F.logsigmoid,
    "stop_gradient": lambda x: x.detach(),
    **{n: on_tensors(getattr(torch, n)) for n in ("maximum", "minimum", "atan2", "logaddexp")},
    "where": lambda c, a, b: torch.where(c != 0, T(a), T(b)),
    "clip": torch.clamp,
    "sum": reduction(lambda x: x.sum(-1)),
    "mean": reduction(lambda x: x.mean(-1)),
    "max": reduction(lambda x: x.amax(-1)),
    "min": reduction(lambda x: x.amin(-1)),
    "prod": reduction(lambda x: x.prod(-1)),
    "var": reduction(lambda x: x.var(-1, correction=0)),
    "std": reduction(lambda x: x.std(-1, correction=0)),
    "norm": reduction(lambda x: torch.linalg.vector_norm(x, dim=-1)),
    "logsumexp": reduction(lambda x: x.logsumexp(-1)),
    "cumsum": lambda x, axis: x.cumsum(axis),
    "softmax": lambda x, axis=-1: x.softmax(axis),
    "log_softmax": lambda x, axis=-1: x.log_softmax(axis),
    "reshape": lambda x, shape: x.reshape(shape),
    "transpose": lambda x, axes=None: x.permute(axes or list(range(x.dim()))[::-1]),
    "broadcast_to": lambda x, shape: x.expand(shape),
    "concat": lambda xs, axis=0: torch.cat(xs, axis),
    "stack": lambda xs, axis=0: torch.stack(xs, axis),
    "take": take,
    "take_along_axis": lambda x, indices, axis: x.gather(axis, ints(indices)),
    "bce_with_logits": lambda z, y: F.binary_cross_entropy_with_logits(z, T(y), reduction="none"),
    "cross_entropy": lambda z, labels: F.cross_entropy(z, ints(labels), reduction="none"),
    "pi": torch.pi,
}

# Each template keeps its argument inside the function's domain and away from kinks.
UNARY = [
    f"{f}({{}})"
    for f in [
        "abs",
        "square",
        "exp",
        "expm1",
        "sin",
        "cos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "erf",
        "erfc",
        "sigmoid",
        "relu",
        "elu",
        "gelu",
        "silu",
        "softplus",
        "log_sigmoid",
    ]
]
UNARY += [f"{f}(1.5 + sin({{}}))" for f in ["sqrt", "log", "log1p", "log2", "log10", "lgamma"]]
UNARY += [f"{f}(0.9*tanh({{}}))" for f in ["asin", "acos", "tan"]]
UNARY += ["leaky_relu({}, 0.1)", "clip({}, -0.555, 0.777)", "(-{})", "({})^3", "(-({})^2)", "2^({})", "(2 + cos({}))**-1.5", "(1 - {})", "({}/pi)"]
BINARY = [
    "({} + {})",
    "({} - {})",
    "({}*{})",
    "({}/(2 + sin({})))",
    "(1.5 + cos({}))^({})",
    "maximum({}, 0.0123 + {})",
    "minimum({}, 0.0123 + {})",
    "atan2({}, 2.5 + {})",
    "logaddexp({}, {})",
    "({}*stop_gradient({}))",
    "({}*floor(0.1234 + {}))",
    "({} + ceil(0.1234 + {}))",
    "({}*sign(0.1234 + {}))",
    "where({0} > 0.1234, {0}, {1})",
]
REDUCTIONS = ["sum", "mean", "max", "min", "prod", "var", "std", "norm", "logsumexp"]


class Builder:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.scope = rng, dict(FUNCTIONS)
        self.vars: dict[str, Nested] = {}
        self.lines: list[str] = []

    def numbers(self, shape: Sequence[int], draw: Callable[[], float]) -> Nested:
        return [self.numbers(shape[1:], draw) for _ in range(shape[0])] if shape else draw()

    def literal(self, shape: Sequence[int]) -> Nested:
        return self.numbers(shape, lambda: round(self.rng.uniform(-1.5, 1.5), 4))

    def variable(self, shape: Sequence[int]) -> str:
        name = f"x{len(self.vars)}"
        self.vars[name] = self.literal(list(shape))
        self.scope[name] = T(self.vars[name])
        return name

    def step(self, a: str) -> str:
        r, shape = self.rng, list(self.scope[a].shape)
        n = len(shape)
        kind = r.choice(
            ["unary"] * 3 + ["binary"] * 3 + ["broadcast", "stack"] + ["reduce", "reduce", "matmul", "matmul", "axis", "move", "index", "loss"] * (n > 0)
        )
        axis = r.randrange(-n, n) if n else 0
        if kind == "unary":
            return r.choice(UNARY).format(a)
        if kind == "binary":
            fresh = [r.choice([d, d, 1]) for d in shape][r.randint(0, n) :]
            pair = [a, r.choice([*self.vars, a]) if r.random() < 0.4 else self.variable(fresh)]
            return r.choice(BINARY).format(*r.sample(pair, 2))
        if kind == "broadcast":
            return f"broadcast_to({a}, {[2] + [3 if d == 1 else d for d in shape]})"
        if kind == "stack":
            return f"{r.choice(['stack', 'concat'] if n else ['stack'])}([{a}, {self.variable(shape)}, {a}], axis={axis})"
        if kind == "reduce":
            axes = r.choice(["", f", axis={axis}", f", axis={r.sample(range(n), r.randint(1, n))}"])
            return f"{r.choice(REDUCTIONS)}({a}{axes}{r.choice(['', ', keepdims=true'])})"
        if kind == "matmul":
            if r.random() < 0.5:
                return f"{a} @ {self.variable(r.choice([[shape[-1]], [shape[-1], 2], [1, shape[-1], 3]]))}"
            k = shape[-min(n, 2)]
            return f"{self.variable(r.choice([[k], [2, k], [2, 1, 1, k]]))} @ {a}"
        if kind == "axis":
            return f"{r.choice(['softmax', 'log_softmax', 'cumsum'])}({a}, axis={axis})"
        if kind == "move":
            return r.choice([f"transpose({a})", f"transpose({a}, {r.sample(range(n), n)})", f"reshape({a}, [-1])", f"reshape({a}, {[shape[-1], -1]})"])
        if kind == "index":

            def pick() -> int:
                return r.randrange(shape[axis])

            along = self.numbers([2 if i == axis % n else d for i, d in enumerate(shape)], pick)
            cuts = ", ".join(r.choice([":", "1:", ":-1", "::2", "0", "-1"]) for _ in range(r.randint(1, n)))
            return r.choice([f"take({a}, {self.numbers([3], pick)}, axis={axis})", f"take_along_axis({a}, {along}, axis={axis})", f"{a}[{cuts}]"])
        if n == 2 and r.random() < 0.7:
            return f"cross_entropy({a}, {self.numbers(shape[:1], lambda: r.randrange(shape[1]))})"
        return f"bce_with_logits({a}, {self.numbers(shape, lambda: r.randrange(2))})"

    def case(self) -> tuple[str, dict[str, Nested]]:
        a = self.variable([self.rng.randint(1, 4) for _ in range(self.rng.choice([0, 1, 1, 2, 2, 2, 3]))])
        for i in range(self.rng.randint(1, 6)):
            self.lines.append(f"t{i} = {self.step(a)}")
            a = f"t{i}"
            run(self.lines[-1], self.scope)
            if not 0 < self.scope[a].numel() <= 48 or self.scope[a].abs().max() > 50:
                raise ValueError("out of range")
        return "; ".join(self.lines + [f"sum(sin({a} + 0.3))" if self.scope[a].dim() else a]), self.vars


def run(source: str, scope: Scope) -> None:
    exec(source.replace("^", "**").replace("true", "True"), scope)  # noqa: S102 (the source is this script's own)


def derivatives(formula: str, values: dict[str, Nested], nudge: float = 0.0) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
    shapes = [T(v).shape for v in values.values()]
    flat = torch.cat([T(v).flatten() for v in values.values()])
    flat = flat + nudge * torch.sin(torch.arange(1.0, len(flat) + 1))

    def split(x: torch.Tensor) -> dict[str, torch.Tensor]:
        return {n: p.reshape(s) for n, s, p in zip(values, shapes, x.split([s.numel() for s in shapes]), strict=True)}

    def f(x: torch.Tensor) -> torch.Tensor:
        scope = {**FUNCTIONS, **split(x)}
        head, _, last = formula.rpartition("; ")
        run(f"{head}; result = {last}", scope)
        return scope["result"]

    grad = torch.autograd.functional.jacobian(f, flat)
    return f(flat), grad, torch.autograd.functional.hessian(f, flat), split(grad)


def main(seed: int, count: int) -> None:
    rng = random.Random(seed)
    while count:
        try:
            formula, values = Builder(rng).case()
        except (RuntimeError, ValueError, IndexError):
            continue  # the random shapes did not fit together
        if sum(T(v).numel() for v in values.values()) > 40:
            continue
        here, *near = (derivatives(formula, values, nudge) for nudge in (0, 1e-9, -1e-9))
        if not all(torch.allclose(a, b, rtol=1e-5, atol=1e-6) for other in near for a, b in zip(here[:3], other[:3], strict=True)):
            continue  # on a kink or a singularity: edges.jsonl covers those
        case = {"formula": formula, "vars": values, "value": here[0].item(), "grad": {n: g.tolist() for n, g in here[3].items()}}
        if len(here[1]) <= 12:
            case["hessian"] = here[2].tolist()
        print(json.dumps(case))
        count -= 1


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
