"""Time one workload in eager PyTorch. Usage: python in_torch.py WORKLOAD"""

import torch
import torch.nn.functional as F
from workloads import MNIST, TRAINING, Timed, expression, normal, report


def prepare(name: str) -> Timed:
    if name == "expr-1m":
        a, b = (torch.from_numpy(normal(1 << 20)).requires_grad_() for _ in "ab")
        return lambda: torch.autograd.grad(expression(torch, a, b), (a, b)), 1
    spec = TRAINING.get(name, MNIST)
    xs, ys, layers = spec.problem()
    stack = [m for w, _ in layers for m in (torch.nn.Linear(*w.shape), torch.nn.ReLU())]
    model = torch.nn.Sequential(*stack[:-1])
    xs, ys = torch.from_numpy(xs), torch.from_numpy(ys)
    if name == "predict-1":
        row = xs[0, :1]
        model.requires_grad_(False)
        return lambda: model(row), 1
    if spec.logistic:
        optimizer, ys = torch.optim.SGD(model.parameters(), lr=1e-3, fused=True), ys.float()
    else:
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, fused=True)
    batches = list(zip(xs, ys, strict=True))

    def steps() -> None:
        for x, y in batches:
            optimizer.zero_grad()
            z = model(x)
            (F.binary_cross_entropy_with_logits(z[:, 0], y) if spec.logistic else F.cross_entropy(z, y)).backward()
            optimizer.step()

    return steps, len(batches)


report({"torch-eager": prepare})
