"""Time adjoint beside its peers in one run, on an otherwise idle machine.

Usage, from the repository's root: python3 internal/bench/peers/compare.py [variety | sweep [PATTERN] | WORKLOAD ...]
The peers are installed once with micromamba, under $PEERS_DIR (default ~/.cache/adjoint-peers).
"""

import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("PEERS_DIR", Path.home() / ".cache/adjoint-peers"))

WORKLOADS = ["logreg-small", "logreg-wide", "mlp-tiny", "mlp-mnist", "mlp-wide", "expr-1m", "predict-1", "scalar-chain"]
VARIETY = ["odd-batch-1", "odd-batch-7", "odd-batch-1000", "tanh", "gelu", "squared-error", "float64", "dropout", "logreg-tall", "scalar-springs"]
PACKAGES = {
    "torch": ["python=3.13", "pytorch-cpu>=2.14", "safetensors"],
    "jax": ["python=3.12", "jaxlib=*=cpu*", "jax", "onnx", "onnxruntime=*=*cpu*", "scikit-learn"],
    "numpy": ["python=3.13", "numpy", "libblas=*=*openblas"],
    "tapes": ["adept", "cppad", "tbb-devel"],
    "stan": ["--no-deps", "cmdstan"],
}
# These two would hold OpenBLAS to an older, slower kernel.
ENV = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def output(*command: str | Path) -> str:
    return subprocess.run(command, env=ENV, check=True, text=True, stdout=subprocess.PIPE).stdout


def environment(name: str) -> Path:
    prefix = HOME / name
    if not (prefix / "ready").exists():
        output("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *PACKAGES[name])
        (prefix / "ready").touch()
    return prefix


def python(name: str, script: str, *args: str) -> str:
    return output(environment(name) / "bin/python", "-B", HERE / script, *args)


def scalar_binary() -> Path:
    binary = HOME / "scalar"
    if not binary.exists():
        tapes, stan = environment("tapes"), environment("stan") / "bin/cmdstan/stan/lib/stan_math"
        vendored = [next(stan.glob(f"lib/{g}")) for g in ("eigen_*", "boost_*", "sundials_*/include")]
        flags = ["-std=c++17", "-O3", "-march=native", "-w", "-DNDEBUG", "-D_REENTRANT", "-DTBB_INTERFACE_NEW"]
        includes = [f"-I{d}" for d in (stan, *vendored, tapes / "include")]
        libraries = [f"-L{tapes}/lib", f"-Wl,-rpath,{tapes}/lib", "-ladept", "-lcppad_lib", "-ltbb"]
        output("g++", *flags, *includes, HERE / "scalar.cpp", "-o", binary, *libraries)
    return binary


def time_peers(workload: str) -> dict[str, float]:
    if workload == "scalar-chain":
        text = output(scalar_binary())
    else:
        text = python("jax", "in_jax.py", workload)
        if workload in WORKLOADS:
            text += python("torch", "in_torch.py", workload) + python("numpy", "in_numpy.py", workload)
        if workload == "predict-1":
            text += python("jax", "in_onnxruntime.py", workload)
    return {line.split()[1]: float(line.split()[2]) for line in text.splitlines()}


def time_adjoint(workload: str) -> dict[str, float]:
    text = output("go", "test", "./internal/bench", "-run=^$", f"-bench=(Workload|Variety)/^{workload}$", "-benchtime=300ms", "-count=5")
    return {mode: statistics.median(map(float, re.findall(rf"/{mode}\S*\s+\d+\s+([\d.]+) ns/op", text))) for mode in ("compiled", "eager")}


def main(args: list[str]) -> None:
    if args[:1] == ["sweep"]:
        print(python("torch", "sweep.py", *args[1:]), end="")
        return
    for workload in VARIETY if args == ["variety"] else args or WORKLOADS:
        peers, ours = time_peers(workload), time_adjoint(workload)
        fastest = min(peers, key=peers.__getitem__)
        print(workload, ", ".join(f"{peer} {ns / 1e3:.1f} us" for peer, ns in peers.items()))
        for mode, rival in {"compiled": fastest, "eager": "torch-eager" if "torch-eager" in peers else fastest}.items():
            print(f"  {mode:8} {ours[mode] / 1e3:10.1f} us  {peers[rival] / ours[mode]:5.2f}x {rival}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
