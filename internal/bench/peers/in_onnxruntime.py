"""Time predict-1 in ONNX Runtime. Usage: python in_onnxruntime.py predict-1"""

import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from workloads import MNIST, Timed, report


def prepare(name: str) -> Timed:
    xs, _, layers = MNIST.problem()
    nodes, weights, last = [], [], "x"
    for i, (w, b) in enumerate(layers):
        weights += [numpy_helper.from_array(w, f"w{i}"), numpy_helper.from_array(b, f"b{i}")]
        nodes += [helper.make_node("Gemm", [last, f"w{i}", f"b{i}"], [f"z{i}"])]
        nodes += [helper.make_node("Relu", [f"z{i}"], [last := f"a{i}"])]
    x, z = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("x", f"z{len(layers) - 1}"))
    graph = helper.make_graph(nodes[:-1], name, [x], [z], weights)
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    session, feed = onnxruntime.InferenceSession(model.SerializeToString()), {"x": xs[0, :1]}
    return lambda: session.run(None, feed), 1


report({"onnxruntime": prepare})
