"""What check_torch.py and check_onnx.py share: the Go side, and the tolerance."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

HERE = Path(__file__).parent
TOLERANCE = 1e-5

Sample = dict[str, Any]  # main.go's answers, as JSON


def go(*args: str) -> Any:
    return json.loads(subprocess.run(["go", "run", ".", *args], cwd=HERE, check=True, stdout=subprocess.PIPE).stdout)


def compare(what: str, theirs: ArrayLike, ours: ArrayLike) -> float:
    """Return the largest difference, relative to max(1, |value|), or exit if it is too large."""
    want = np.asarray(theirs, dtype=np.float64)
    got = np.asarray(ours, dtype=np.float64).reshape(want.shape)
    worst = float(np.max(np.abs(got - want) / np.maximum(1, np.abs(want)), initial=0))
    if not worst <= TOLERANCE:
        raise SystemExit(f"{what}: the answers differ by {worst:.3g}")
    return worst
