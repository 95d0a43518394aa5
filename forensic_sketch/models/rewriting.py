"""Changes to a recogniser's ONNX graph, made when it is installed."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def with_one_input(data: bytes) -> bytes:
    """Some ONNX files list their weights as inputs too, which ONNX Runtime cannot run."""
    model = onnx.load_from_string(data)
    weights = {tensor.name for tensor in model.graph.initializer}
    image = next(entry for entry in model.graph.input if entry.name not in weights)
    for entry in [entry for entry in model.graph.input if entry.name != image.name]:
        model.graph.input.remove(entry)
    return bytes(model.SerializeToString())


def without_colour(data: bytes) -> bytes:
    """The graph sees its RGB image in grey. A sketch has no colour, and lies nearer to a photo that has none."""
    model = onnx.load_from_string(data)
    graph, image = model.graph, model.graph.input[0].name
    for node in graph.node:
        node.input[:] = [f"{image}/grey" if name == image else name for name in node.input]
    luma = np.tile(np.array([0.299, 0.587, 0.114], np.float32), 3).reshape(3, 3, 1, 1)
    graph.initializer.append(numpy_helper.from_array(luma, f"{image}/luma"))
    graph.node.insert(0, helper.make_node("Conv", [image, f"{image}/luma"], [f"{image}/grey"]))
    return bytes(model.SerializeToString())


def without_prelu(data: bytes) -> bytes:
    """PReLU(x) = a x + (1 - a) ReLU(x), as two depthwise convolutions.

    ONNX Runtime has no fast PReLU: it takes two thirds of SFace's time.
    """
    model = onnx.load_from_string(data)
    graph, nodes = model.graph, []
    # A slope for each channel of an image. Others, as after a dense layer, cost nothing.
    slopes = {t.name: t for t in graph.initializer if list(t.dims[-2:]) == [1, 1] and np.prod(t.dims) > 1}
    for node in graph.node:
        if node.op_type != "PRelu" or node.input[1] not in slopes:
            nodes.append(node)
            continue
        slope, name = numpy_helper.to_array(slopes[node.input[1]]).reshape(-1, 1, 1, 1), node.output[0]
        nodes.append(helper.make_node("Relu", node.input[:1], [f"{name}/relu"]))
        for part, source, gain in (("all", node.input[0], slope), ("positive", f"{name}/relu", 1 - slope)):
            graph.initializer.append(numpy_helper.from_array(gain, f"{name}/{part}/gain"))
            nodes.append(helper.make_node("Conv", [source, f"{name}/{part}/gain"], [f"{name}/{part}"], group=len(gain)))
        nodes.append(helper.make_node("Add", [f"{name}/positive", f"{name}/all"], [name]))
    del graph.node[:]
    graph.node.extend(nodes)
    return bytes(model.SerializeToString())
