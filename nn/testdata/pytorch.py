"""Write one PyTorch network in each floating-point type, and what PyTorch does with it.

Run it in this folder, with torch and safetensors installed.
"""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn


def main() -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 5), nn.LayerNorm(5), nn.GELU(), nn.Linear(5, 3))
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    x = torch.randn(4, 3, dtype=torch.float64)
    labels = torch.tensor([0, 2, 1, 2])

    probabilities: dict[str, list[float]] = {}
    for name in ["float64", "float32", "float16", "bfloat16"]:
        save_file(model.to(getattr(torch, name)).state_dict(), f"pytorch-{name}.safetensors")
        probabilities[name] = model.double()(x).softmax(1).flatten().tolist()

    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    losses: list[float] = []
    for _ in range(10):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())

    expected = {
        "x": x.flatten().tolist(),
        "labels": labels.tolist(),
        "probabilities": probabilities,
        "losses": losses,
    }
    Path("pytorch.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
