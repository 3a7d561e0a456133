"""Check that our ONNX files pass onnx.checker, and give our predictions in ONNX Runtime.

Usage: python check_onnx.py [--save]    (needs Go, onnx, onnxruntime and numpy)
--save records the outcome in testdata, for go test.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from peer import HERE, Sample, compare, go


def check_metadata(session: onnxruntime.InferenceSession, sample: Sample) -> None:
    metadata = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    encoder = sample["Encoder"] or {"target": {}}
    columns = encoder.get("columns", [])
    assert metadata.get("features", []) == [c["name"] for c in columns]
    assert metadata.get("categories", {}) == {c["name"]: c["categories"] for c in columns if "categories" in c}
    assert metadata.get("classes") == encoder["target"].get("classes")
    assert metadata.get("shape") == encoder.get("shape")


def check(path: Path, sample: Sample) -> dict[str, str | list[float]]:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    check_metadata(session, sample)
    raw = np.array(sample["Raw"], dtype=np.float32).reshape(-1, session.get_inputs()[0].shape[1])
    predictions = np.reshape(sample["Predictions"], (len(raw), -1))
    worst = 0.0
    for batch in 0, 1, 7, 1000:
        rows = np.arange(batch) % len(raw)
        outputs = session.run(None, {"x": raw[rows]})
        assert outputs[0].shape == predictions[rows].shape
        worst = max(worst, compare(f"{path.stem}, {batch} rows", outputs[0], predictions[rows]))
        if sample["Labels"]:
            assert np.array_equal(outputs[1], np.array(sample["Labels"])[rows]), path.stem
    print(f"{path.stem:12} agrees to {worst:.1e}")
    theirs = session.run(None, {"x": raw})[0].flatten()
    return {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "predictions": [float(str(v)) for v in theirs]}


def main() -> None:
    print("onnx", onnx.__version__, "and ONNX Runtime", onnxruntime.__version__)
    with tempfile.TemporaryDirectory() as folder:
        outcome = {name: check(Path(folder, f"{name}.onnx"), sample) for name, sample in go("write", folder).items()}
    if sys.argv[1:] == ["--save"]:
        (HERE / "testdata" / "onnxruntime.json").write_text(json.dumps(outcome) + "\n")


if __name__ == "__main__":
    main()
