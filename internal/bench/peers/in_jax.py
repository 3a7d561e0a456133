"""Time one workload in JAX, one jitted step at a time and with the loop inside XLA.

Usage: python in_jax.py WORKLOAD
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from workloads import BATCHES, MNIST, TRAINING, Array, Layers, Timed, Training, expression, forward, normal, report

State = tuple[Any, Any, Any, Array, Array]  # weights, both moments, the step count and the random key
ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "gelu": partial(jax.nn.gelu, approximate=False)}


def springs(scanned: bool) -> Timed:
    """Written with vectors, which is the fastest that JAX can run it."""
    jax.config.update("jax_enable_x64", True)
    x = jnp.sin(jnp.arange(1.0, 701))
    step = jax.value_and_grad(lambda x: jnp.sum((1 - jnp.exp(x[:-1] - x[1:])) ** 2 - jnp.cos(x[:-1])))
    f = jax.jit(partial(jax.lax.map, step) if scanned else step)
    points = jnp.tile(x, (BATCHES, 1)) if scanned else x
    return lambda: jax.block_until_ready(f(points)), BATCHES if scanned else 1


def loss(spec: Training, layers: Layers, x: Array, y: Array, key: Array) -> Array:
    keys = iter(jax.random.split(key, len(layers)))

    def activation(z: Array) -> Array:
        h = ACTIVATIONS[spec.activation](z)
        if spec.dropout:
            return jnp.where(jax.random.bernoulli(next(keys), 1 - spec.dropout, h.shape), h / (1 - spec.dropout), 0)
        return h

    z = forward(layers, x, activation)
    if spec.logistic:
        return jnp.mean(jax.nn.softplus(z[:, 0]) - y * z[:, 0])
    if spec.regress:
        return jnp.mean(jnp.sum((z - y) ** 2, 1)) / 2
    return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1))


def update(spec: Training, state: State, batch: tuple[Array, Array]) -> tuple[State, Array]:
    p, m, v, t, key = state
    value, g = jax.value_and_grad(partial(loss, spec))(p, *batch, jax.random.fold_in(key, t.astype(int)))
    if spec.logistic:
        return (jax.tree.map(lambda p, g: p - 1e-3 * g, p, g), m, v, t, key), value
    t += 1
    m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
    v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
    rate, scale = 1e-4 / (1 - 0.9**t), 1 / jnp.sqrt(1 - 0.999**t)
    p = jax.tree.map(lambda p, m, v: p - rate * m / (jnp.sqrt(v) * scale + 1e-8), p, m, v)
    return (p, m, v, t, key), value


def prepare(scanned: bool, name: str) -> Timed:
    if name == "scalar-springs":
        return springs(scanned)
    if name == "expr-1m":
        a, b = jnp.array(normal(1 << 20)), jnp.array(normal(1 << 20))
        gradient = jax.jit(jax.value_and_grad(partial(expression, jnp), (0, 1)))
        return lambda: jax.block_until_ready(gradient(a, b)), 1
    spec = TRAINING.get(name, MNIST)
    jax.config.update("jax_enable_x64", spec.dtype == "float64")
    xs, ys, layers = jax.tree.map(jnp.array, spec.problem())
    if name == "predict-1":
        predict, row = jax.jit(lambda p, x: forward(p, x, jax.nn.relu)), xs[0, :1]
        return lambda: predict(layers, row).block_until_ready(), 1

    def loop(state: State, data: tuple[Array, Array]) -> Any:
        if spec.logistic:
            return jax.lax.scan(lambda s, _: update(spec, s, (data[0][0], data[1][0])), state, length=BATCHES)
        return jax.lax.scan(partial(update, spec), state, data)

    f = jax.jit(loop if scanned else partial(update, spec), donate_argnums=0)
    calls = [(xs, ys)] if scanned else list(zip(xs, ys, strict=True))
    state = (layers, *(jax.tree.map(jnp.zeros_like, layers) for _ in "mv"), jnp.zeros((), spec.dtype), jax.random.PRNGKey(0))

    def steps() -> None:
        nonlocal state
        for data in calls:
            state, value = f(state, data)
        value.block_until_ready()

    return steps, BATCHES if scanned else len(calls)


report({"jax-jit": partial(prepare, False), "jax-scan": partial(prepare, True)})
