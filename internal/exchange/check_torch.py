"""Check that PyTorch loads our safetensors files, and that we load its, with the same outputs.

Usage: python check_torch.py    (needs Go, torch, numpy and safetensors)
"""

import tempfile
from itertools import pairwise

import torch
from peer import Sample, compare, go
from safetensors.torch import load_file, save_file
from torch import nn

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "gelu": nn.GELU, "silu": nn.SiLU, "elu": nn.ELU}


def activation(name: str) -> nn.Module:
    if name.startswith("leaky_relu"):
        return nn.LeakyReLU(float(name.removeprefix("leaky_relu").strip("()")))
    return ACTIVATIONS[name]()


def sequential(sample: Sample) -> nn.Sequential:
    config = sample["Config"]
    sizes = config["Sizes"]
    model = nn.Sequential(nn.Linear(sizes[0], sizes[1]))
    for width, outputs in pairwise(sizes[1:]):
        if config["LayerNorm"]:
            model.append(nn.LayerNorm(width))
        model.append(activation(config["Activation"]))
        if config["Dropout"]:
            model.append(nn.Dropout(config["Dropout"]))
        model.append(nn.Linear(width, outputs))
    return model.eval()


def check(name: str, sample: Sample, folder: str) -> float:
    x = torch.tensor(sample["Inputs"], dtype=torch.float64).reshape(-1, sample["Config"]["Sizes"][0])
    model = sequential(sample).double()
    model.load_state_dict(load_file(f"{folder}/{name}.safetensors"))
    differences = [compare(f"{name} in PyTorch", model(x).numpy(), sample["Outputs"])]
    for dtype in torch.float32, torch.float64, torch.float16, torch.bfloat16:
        model, path = sequential(sample).to(dtype), f"{folder}/torch.safetensors"
        save_file(model.state_dict(), path)
        differences.append(compare(f"{name} from {dtype}", model.double()(x).numpy(), go("forward", name, path)))
    return max(differences)


def main() -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    print("PyTorch", torch.__version__)
    with tempfile.TemporaryDirectory() as folder:
        for name, sample in go("write", folder).items():
            print(f"{name:12} agrees both ways to {check(name, sample, folder):.1e}")


if __name__ == "__main__":
    main()
