"""Time one workload in NumPy, with gradients derived by hand. Usage: python in_numpy.py WORKLOAD"""

import numpy as np
from workloads import MNIST, TRAINING, Array, Timed, forward, normal, report


def relu(z: Array) -> Array:
    return np.maximum(z, 0)


def expression_and_gradients(a: Array, b: Array) -> tuple[Array, Array, Array]:
    t, e, q = np.tanh(a * b + 0.5), np.exp(-a * a), 1 + b * b
    d = (1 - t * t) * e
    return (t * e + np.log(q)).sum(), d * b - 2 * a * t * e, d * a + 2 * b / q


def prepare(name: str) -> Timed:
    if name == "expr-1m":
        a, b = normal(1 << 20), normal(1 << 20)
        return lambda: expression_and_gradients(a, b), 1
    spec = TRAINING.get(name, MNIST)
    xs, ys, layers = spec.problem()
    if name == "predict-1":
        return lambda: forward(layers, xs[0, :1], relu), 1
    params = [p for layer in layers for p in layer]
    ms, vs, clock = [np.zeros_like(p) for p in params], [np.zeros_like(p) for p in params], 0
    targets = ys[0].astype(np.float32)[:, None]

    def logistic() -> Array:
        z = xs[0] @ params[0] + params[1]
        dz = (1 / (1 + np.exp(-z)) - targets) / len(targets)
        params[0] -= 1e-3 * (xs[0].T @ dz)
        params[1] -= 1e-3 * dz.sum(0)
        return np.mean(np.logaddexp(0, z) - targets * z)

    def adam(x: Array, y: Array) -> Array:
        nonlocal clock
        activations = [x]
        for w, b in layers[:-1]:
            activations.append(relu(activations[-1] @ w + b))
        z = activations[-1] @ layers[-1][0] + layers[-1][1]
        d = np.exp(z - z.max(1, keepdims=True))
        d /= d.sum(1, keepdims=True)
        value = -np.log(d[np.arange(len(y)), y]).mean()
        d[np.arange(len(y)), y] -= 1
        d /= len(y)
        gradients: list[Array] = []
        for i in reversed(range(len(layers))):
            gradients[:0] = activations[i].T @ d, d.sum(0)
            if i:
                d = (d @ layers[i][0].T) * (activations[i] > 0)
        clock += 1
        rate, scale = 1e-4 / (1 - 0.9**clock), (1 - 0.999**clock) ** -0.5
        for p, g, m, v in zip(params, gradients, ms, vs, strict=True):
            m += 0.1 * (g - m)
            v += 0.001 * (g * g - v)
            p -= rate * m / (np.sqrt(v) * scale + 1e-8)
        return value

    if spec.logistic:
        return logistic, 1
    return lambda: [adam(x, y) for x, y in zip(xs, ys, strict=True)], len(xs)


report({"numpy": prepare})
